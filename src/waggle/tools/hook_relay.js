import { execFile } from "node:child_process";

const [PROGRAM, ...ARGUMENTS] = __WAGGLE_HOOK__;
const DEADLINE_MS = 1000;

/** Gives the event to Waggle's hook. Resolves to what it prints, or to "" if anything goes wrong. */
export const relay = (payload) =>
  new Promise((resolve) => {
    const options = { timeout: DEADLINE_MS, killSignal: "SIGKILL" };
    const hook = execFile(PROGRAM, ARGUMENTS, options, (error, printed) => resolve(error ? "" : printed));
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
  }).catch(() => "");

/** `value` with only the strings that lie under one of `names`, and of a URL only its origin: never a key. */
export function only(names, value, wanted = false) {
  if (typeof value === "string" && wanted) return value.includes("://") ? origin(value) : value;
  if (Array.isArray(value)) return value.map((item) => only(names, item, wanted));
  if (!value || typeof value !== "object") return undefined;
  const kept = Object.entries(value).map(([name, item]) => [name, only(names, item, names.includes(name))]);
  return Object.fromEntries(kept);
}

const origin = (url) => (URL.canParse(url) ? new URL(url).origin : "unknown");
