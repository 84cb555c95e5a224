import { el } from "./dom";
import { PageCache } from "./page/cache";
import { Curtain } from "./page/curtain";
import { follow, join, tellOfMarkedName } from "./page/joining";
import { hasLogin, logIn } from "./page/login";
import { causeOf, Notices } from "./page/notices";
import { claimProfile, cleanName } from "./page/profile";
import { loadSettings } from "./page/settings";
import { Game } from "./play/game";

declare global {
  interface Window {
    /** The running game, for the browser's console and for tests. */
    worldd?: Game;
  }
}

const canvas = document.querySelector<HTMLCanvasElement>("#view")!;
const overlay = document.querySelector<HTMLElement>("#overlay")!;
const root = el("div", { className: "layer" });
const curtain = new Curtain();
const notices = new Notices();
overlay.append(root, notices.element);
document.body.append(curtain.element);

// A login link that is pasted into an open tab changes only the fragment, which loads nothing.
addEventListener("hashchange", () => hasLogin() && location.reload());

start().catch((error: unknown) => {
  curtain.show({ title: "The viewer can't start", details: [causeOf(error)], retry: "Try again" });
});

async function start(): Promise<void> {
  const server = new URL(import.meta.env.VITE_WORLDD_URL ?? ".", location.href);
  const params = new URLSearchParams(location.search);
  const settings = loadSettings(params);
  const cache = new PageCache();
  curtain.show({ title: "Connecting…", details: [server.host] });

  const [saved, { token, problem }] = await Promise.all([claimProfile(), logIn(server)]);
  if (problem) notices.pin(`${problem}, so you are a guest. Run "worldd link" for a new one.`);
  const profile = { ...saved, name: cleanName(params.get("name")) || saved.name };
  const transport = (["websocket", "webtransport"] as const).find((it) => it === params.get("transport"));
  const { identity, name } = profile;
  const client = await join(
    {
      url: server,
      world: params.get("world") || undefined,
      name,
      identity,
      token,
      transport,
      viewRadius: settings.radius,
      light: true,
      cache,
    },
    profile,
    curtain,
  );
  if (!client) return;

  try {
    const player = { profile, token, server, clearCache: () => cache.clear() };
    window.worldd = new Game({ canvas, root, curtain, notices, client, settings, player });
  } catch (error) {
    void client.close();
    throw error;
  }
  curtain.hide();
  if (!token) void tellOfMarkedName(client, profile, notices);
  const stopTelling = follow(client, profile, token, curtain);
  // Others see the player leave at once, and not when the connection times out.
  addEventListener("pagehide", () => {
    stopTelling();
    void client.close();
  });
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
