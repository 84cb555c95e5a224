// Shows the player's time, and the best ones.
export default function ({ client, hud, onFrame }) {
  const panel = hud.appendChild(document.createElement("div"));
  panel.className = "panel";
  panel.style.cssText = "position: absolute; top: 64px; right: 12px; padding: 8px 12px; white-space: pre";
  onFrame(() => {
    const run = client.world.player?.traits.run;
    const best = client.world.find("board")?.traits.board?.lines ?? [];
    const text = [`${(run?.seconds ?? 0).toFixed(1)} s, checkpoint ${run?.checkpoint ?? 0}`, ...best].join("\n");
    if (panel.textContent !== text) panel.textContent = text;
  });
}
