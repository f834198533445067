// When the person last had a workspace in view, so that Home can set apart what they missed.

const BREAK_MS = 5 * 60 * 1000;
const absences = new Map();
const key = () => `seen ${location.pathname.split("/")[2]}`;

/** The last absence from this workspace, as `{left, back}`, or `{}`. Asking counts as looking. */
export function absence() {
  if (!document.hidden) {
    const left = Number(localStorage.getItem(key()));
    const back = Date.now();
    if (left && back - left > BREAK_MS) absences.set(key(), { left, back });
    localStorage.setItem(key(), back);
  }
  return absences.get(key()) ?? {};
}

setInterval(absence, BREAK_MS / 10); // A page in view on which nothing happens has not been left.
