import { el } from "./dom";
import { Curtain } from "./page/curtain";
import { join, statusMessage } from "./page/joining";
import { logIn, loginCode } from "./page/login";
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
addEventListener("hashchange", () => loginCode() !== null && location.reload());

start().catch((error: unknown) => {
  curtain.show({ title: "The viewer can't start", details: [causeOf(error)], retry: "Try again" });
});

async function start(): Promise<void> {
  const server = new URL(import.meta.env.VITE_WORLDD_URL ?? ".", location.href);
  const params = new URLSearchParams(location.search);
  const settings = loadSettings(params);
  curtain.show({ title: "Connecting…", details: [server.host] });

  const [profile, { token, problem }] = await Promise.all([claimProfile(), logIn(server)]);
  if (problem) notices.pin(problem);
  const name = cleanName(params.get("name")) || profile.name;
  const transport = (["websocket", "webtransport"] as const).find((it) => it === params.get("transport"));
  const { identity } = profile;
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
    },
    curtain,
  );
  if (!client) return;

  try {
    const player = { name, token, server, rename: profile.rename };
    window.worldd = new Game({ canvas, root, curtain, notices, client, settings, player });
  } catch (error) {
    void client.close();
    throw error;
  }
  curtain.hide();
  let { state } = client.status;
  const stopTelling = client.on("status", (status) => {
    // Why the connection was lost says more than why each later attempt fails.
    if (status.state === state) return;
    state = status.state;
    const message = statusMessage(status, token !== undefined);
    if (message) curtain.show(message);
    else curtain.hide();
  });
  // Others see the player leave at once, and not when the connection times out.
  addEventListener("pagehide", () => {
    stopTelling();
    void client.close();
  });
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
