// What a moderator does to a player. Each act asks first, and names whom it is for.

import { el } from "../../src/dom";
import { type Api, type Player, route } from "./api";
import { button, choice, confirm, field } from "./widgets";

const ROLES = ["visitor", "builder", "moderator", "admin"];

const LENGTHS = [
  ["600", "10 minutes"],
  ["3600", "1 hour"],
  ["86400", "1 day"],
  ["604800", "1 week"],
  ["2592000", "30 days"],
  ["", "ever"],
] as const;

export function actsOn(api: Api, { id, name, role, muted, address }: Player): HTMLElement[] {
  const kick = () => {
    const { fields, body } = terms();
    confirm(`Kick ${name}`, "Kick", fields, () => api.send("POST", route`players/${id}/kick`, body()));
  };
  const mute = () => {
    const { fields, body } = terms("600");
    confirm(`Mute ${name}`, "Mute", fields, () => api.send("PUT", route`players/${id}/mute`, body()));
  };
  const unmute = () =>
    confirm(`Unmute ${name}`, "Unmute", [], () => api.send("DELETE", route`players/${id}/mute`));
  const setRole = () => {
    const roles = choice(
      ROLES.map((role) => [role, role]),
      role,
    );
    confirm(`The role of ${name}`, "Set", [field("Role", roles)], () =>
      api.send("PUT", route`players/${id}/role`, { role: roles.value }),
    );
  };
  const banPlayer = () => {
    const target = choice([[id, "this player"]]);
    if (address) target.append(el("option", { value: address }, `everyone at ${address}`));
    ban(api, `Ban ${name}`, field("Whom", target), target);
  };
  return [
    button("Role", setRole),
    muted ? button("Unmute", unmute) : button("Mute", mute),
    button("Kick", kick),
    button("Ban", banPlayer),
  ];
}

export function banAnyone(api: Api): void {
  const target = el("input", { required: true, placeholder: "a name, an id or 203.0.113.0/24" });
  ban(api, "Ban a player or an address", field("Whom", target), target);
}

export function announce(api: Api): void {
  const text = el("input", { required: true });
  confirm("Tell all players", "Send", [field("Text", text)], () =>
    api.send("POST", "announcements", { text: text.value }),
  );
}

function ban(api: Api, title: string, whom: HTMLElement, target: { value: string }): void {
  const { fields, body } = terms("86400");
  confirm(title, "Ban", [whom, ...fields], () =>
    api.send("POST", "bans", { target: target.value.trim(), ...body() }),
  );
}

/** The reason of an act, and its length if it has one. */
function terms(seconds?: string) {
  const reason = el("input", { placeholder: "which the player is told" });
  const length = seconds === undefined ? undefined : choice([...LENGTHS], seconds);
  return {
    fields: [field("Reason", reason), length && field("For", length)],
    body: () => ({ reason: reason.value.trim() || undefined, seconds: Number(length?.value) || undefined }),
  };
}
