import "./actions.js";
import "./keys.js";
import { follow } from "./live.js";
import { openPalette } from "./palette.js";
import { arrive } from "./router.js";
import { logIn } from "./session.js";

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

const BUTTONS = { palette: openPalette, theme: switchTheme, skip: () => document.querySelector("#app main").focus() };

document.addEventListener("click", ({ target }) => {
  BUTTONS[target.closest("[data-do]")?.dataset.do]?.();
  if (!target.closest(".switcher")) document.querySelector(".switcher")?.removeAttribute("open");
});
addEventListener("hashchange", logIn);

await logIn();
const home = localStorage.getItem("home");
if (home && location.pathname + location.search === "/") history.replaceState(null, "", home);
await arrive();
follow();
