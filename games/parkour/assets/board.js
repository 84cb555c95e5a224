// Shows the player's time, and the best ones.
export default function ({ client, hud, onFrame, showHotbar }) {
  const panel = hud.appendChild(document.createElement("div"));
  panel.className = "panel sidebar";
  showHotbar(false);
  onFrame(() => {
    const { seconds = 0, checkpoint = 0 } = client.world.player?.traits.run ?? {};
    const best = client.world.find("board")?.traits.board?.lines ?? [];
    const text = [`${seconds.toFixed(1)} s, checkpoint ${checkpoint}`, ...best].join("\n");
    if (panel.textContent !== text) panel.textContent = text;
  });
}
