// Shows the text that the scripts have put on the player.
export default function ({ client, hud, onFrame, showHotbar }) {
  const banner = hud.appendChild(document.createElement("div"));
  banner.className = "panel banner";
  showHotbar(false);
  onFrame(() => {
    const text = client.world.player?.traits.banner?.text ?? "";
    if (banner.textContent !== text) banner.textContent = text;
  });
}
