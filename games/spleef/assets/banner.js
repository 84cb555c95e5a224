// Shows the text that the scripts have put on the player.
export default function ({ client, hud, onFrame }) {
  const banner = hud.appendChild(document.createElement("div"));
  banner.className = "panel";
  banner.style.cssText = "position: absolute; top: 16px; left: 50%; translate: -50%; padding: 8px 16px; font-size: 20px";
  onFrame(() => {
    const text = client.world.player?.traits.banner?.text ?? "";
    if (banner.textContent !== text) banner.textContent = text;
    banner.hidden = !text;
  });
}
