// Toasts, and the question before what cannot be undone.

const TOAST_MS = 4000;
const dialog = document.getElementById("confirm");

/** A toast that `stays` is dismissed by a click or by Escape. */
export function toast(text, { tone = "good", stays = false } = {}) {
  const item = Object.assign(document.createElement("p"), { className: `toast ${tone}`, textContent: text });
  document.getElementById("toasts").replaceChildren(item);
  item.onclick = () => getSelection().isCollapsed && item.remove();
  if (!stays) setTimeout(() => item.remove(), TOAST_MS);
}

export function confirmed({ confirm, detail = "", yes }) {
  dialog.querySelector("h2").textContent = confirm;
  dialog.querySelector("p").textContent = detail;
  dialog.querySelector("#confirm-yes").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

document.getElementById("confirm-no").onclick = () => dialog.close();
document.getElementById("confirm-yes").onclick = (event) => event.isTrusted && dialog.close("yes");
