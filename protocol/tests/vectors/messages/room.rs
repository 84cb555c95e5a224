//! A server's messages of chat, the environment and the game.

use serde_json::json;
use worldd_protocol::{
    ChatKind, ChatLine, ChatSpan, Completions, Environment, GameInfo, ScriptFault, ServerMessage,
};
use worldd_voxel::PlayerId;

use super::Case;

pub fn cases() -> Vec<Case<ServerMessage>> {
    let mut whisper = ChatLine::plain(ChatKind::Private, "<b>psst</b> 👋");
    (whisper.player, whisper.name, whisper.to) = (Some(PlayerId([3; 16])), "Zoë".into(), "ann lee".into());
    let (mut notice, mut black) = (ChatLine::plain(ChatKind::Notice, "Round\n"), ChatSpan::default());
    (black.text, black.color, black.italic) = ("two".into(), Some([0; 3]), true);
    notice.spans[0].bold = true;
    notice.spans.push(black);

    let (mut dusk, mut midnight) = (Environment::default(), Environment::default());
    (dusk.time, dusk.day_seconds, dusk.fog_distance, dusk.sun_bearing) = (18.5, 1200.0, 48.0, -0.75);
    (dusk.sky, dusk.fog, dusk.sun) = (Some([0; 3]), Some([232, 176, 136]), Some([255, 254, 1]));
    midnight.time = 0.0;

    let stack = "scripts/main.luau:7 build\nscripts/main.luau:12";
    let mut fault = ScriptFault::new("scripts/main.luau", 7, "no such block");
    fault.stack = stack.into();
    let (options, usage) = (["\"ann lee\"", "ann"], "/msg <player> <text>");
    vec![
        (
            "ChatLine from a player",
            1,
            json!({"kind": 3, "player": "03".repeat(16), "name": "Zoë", "to": "ann lee",
                "spans": [{"text": "<b>psst</b> 👋"}]}),
            chat(whisper),
        ),
        (
            "ChatLine with styles, and black as a colour",
            1,
            json!({"spans": [{"text": "Round\n", "bold": true},
                {"text": "two", "color": {"r": 0, "g": 0, "b": 0}, "italic": true}]}),
            chat(notice),
        ),
        (
            "ChatLine that refuses",
            1,
            json!({"kind": 4, "spans": [{"text": "no"}]}),
            chat(ChatLine::plain(ChatKind::Error, "no")),
        ),
        (
            "Completions",
            1,
            json!({"id": u32::MAX, "options": options, "usage": usage}),
            ServerMessage::Completions(
                u32::MAX,
                Completions::new(options.map(Into::into).into(), usage.into()),
            ),
        ),
        (
            "Completions of nothing",
            1,
            json!({"options": []}),
            ServerMessage::Completions(0, Completions::default()),
        ),
        (
            "Environment",
            1,
            json!({"time": 18.5, "day_seconds": 1200, "sky": {"r": 0, "g": 0, "b": 0},
                "fog": {"r": 232, "g": 176, "b": 136}, "fog_distance": 48, "sun": {"r": 255, "g": 254, "b": 1},
                "sun_bearing": -0.75}),
            ServerMessage::Environment(dusk),
        ),
        (
            "Environment at midnight, with every field absent",
            1,
            json!({}),
            ServerMessage::Environment(midnight),
        ),
        (
            "GameInfo",
            2,
            json!({"name": "Spleef", "content": "ab".repeat(32)}),
            ServerMessage::Game(GameInfo::new("Spleef", "ab".repeat(32))),
        ),
        (
            "ScriptFault",
            1,
            json!({"file": "scripts/main.luau", "line": 7, "message": "no such block", "stack": stack}),
            ServerMessage::Fault(Some(Box::new(fault))),
        ),
        ("ScriptFault that clears the last", 1, json!({}), ServerMessage::Fault(None)),
    ]
}

/// These are written by the schema of a later version.
pub fn later_cases() -> Vec<Case<ServerMessage>> {
    vec![(
        "ChatLine of an unknown kind, with unknown fields within",
        1,
        json!({"kind": 200, "spans": [{"text": "news", "later_text": "more"}]}),
        chat(ChatLine::plain(ChatKind::Notice, "news")),
    )]
}

fn chat(line: ChatLine) -> ServerMessage {
    ServerMessage::Chat(Box::new(line))
}
