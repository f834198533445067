// The login, and every request that carries it. A cookie would also go to other servers on localhost.

function report(trouble) {
  const isBlank = !document.getElementById("app").firstElementChild;
  document.getElementById("offline").hidden = trouble !== "offline";
  document.getElementById("expired").hidden = trouble !== "login" || isBlank;
  document.getElementById("login").hidden = trouble !== "login" || !isBlank;
}

export async function request(path, { token = localStorage.getItem("token"), ...options } = {}) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    if (error.name === "AbortError") throw error;
    report("offline");
    throw new Error("Waggle is not answering.");
  });
  report(response.status === 401 ? "login" : null);
  if (response.status === 401) throw new Error("You are not logged in.");
  return response;
}

/** Trade the code in a one-time link. It is in the fragment, which no server or log ever sees. */
export async function logIn() {
  const token = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  const response = await request("/api/auth/sessions", { method: "POST", token }).catch(() => null);
  if (response?.ok) localStorage.setItem("token", (await response.json()).token);
}
