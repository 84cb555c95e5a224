import { el } from "../../src/dom";
import { hasLogin, keepToken, logIn, logOut } from "../../src/page/login";
import { Api } from "./api";
import { Shell } from "./shell";
import { field } from "./widgets";

const server = new URL(".", location.href);

// A login link that is pasted into an open tab changes only the fragment, which loads nothing.
addEventListener("hashchange", () => hasLogin() && location.reload());

const login = await logIn(server);
if (login.token) open(login.token);
else askForToken(login.problem && `${login.problem}.`);

function open(token: string): void {
  const shell = new Shell(new Api(server, token), server, (problem) => {
    // One that the dashboard refuses may still be good for the viewer.
    if (problem === undefined) logOut();
    askForToken(problem);
  });
  document.body.replaceChildren(shell.element);
}

function askForToken(problem?: string): void {
  const token = el("input", { type: "password", required: true, autocomplete: "off" });
  // Nothing else fits in a header.
  token.pattern = "\\s*[!-~]+\\s*";
  const onsubmit = (event: Event) => {
    event.preventDefault();
    keepToken(token.value.trim());
    open(token.value.trim());
  };
  const form = el(
    "form",
    { className: "panel login", onsubmit },
    el("h1", {}, "worldd dashboard"),
    problem && el("p", { className: "alarming", role: "alert" }, problem),
    el(
      "p",
      { className: "muted" },
      "Open the link that ",
      el("code", {}, "worldd dashboard"),
      " prints, or paste the admin token or a moderator's.",
    ),
    field("Token", token),
    el("button", { className: "primary" }, "Log in"),
  );
  document.body.replaceChildren(form);
  token.focus();
}
