// Asks the server. Each kind of request fills one part of the page, and only its latest counts.

// The server stops a tab's search when the same tab asks again.
const tabId = crypto.getRandomValues(new Uint32Array(2)).join("");
const SECRET_KEY = "gainset-secret";
const NO_ANSWER = "No answer came. Is gainset explore still running? Start it, and try again.";
const lastQueryByKind = new Map();
const controllerByKind = new Map();

// The secret leaves the address for storage that only this origin, port and all, can read.
const address = new URL(location);
const secretInAddress = address.searchParams.get("secret");
address.searchParams.delete("secret");
history.replaceState(history.state, "", address);

// Resolves to the server's `content`, or else to an `error`.
async function request(path, signal) {
  const secret = secretInAddress ?? localStorage.getItem(SECRET_KEY) ?? "";
  try {
    const headers = { Authorization: `Bearer ${encodeURIComponent(secret)}` };
    const response = await fetch(path, { signal, headers });
    if (!response.ok) return { ...(await response.json()), status: response.status };
    // Only now, so that a link with a wrong secret cannot replace the right one.
    localStorage.setItem(SECRET_KEY, secret);
    return { content: await response.blob() };
  } catch {
    return { error: NO_ANSWER };
  }
}

// Saves a list that the server keeps. Resolves to nothing, or else to the `error` and its `status`.
export async function download(key, name) {
  const answer = await request(`/api/download?list=${key}`);
  if (answer.error) return answer;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(answer.content);
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

// The query that this kind of request was last made with, unless it failed.
export function lastQuery(kind) {
  return lastQueryByKind.get(kind);
}

// Makes the next request of this kind go out, even if it asks the same.
export function forget(kind) {
  lastQueryByKind.delete(kind);
}

export function forgetAll() {
  lastQueryByKind.clear();
}

// Resolves to the server's answer, which may hold only an `error`.
// Resolves to null if the same was asked last time, or a newer request has taken its place.
export async function ask(kind, parameters) {
  const query = parameters.toString();
  if (lastQuery(kind) === query) return null;
  lastQueryByKind.set(kind, query);

  controllerByKind.get(kind)?.abort();
  const controller = new AbortController();
  controllerByKind.set(kind, controller);

  const response = await request(`/api/${kind}?${query}&tab=${tabId}`, controller.signal);
  const answer = response.error ? response : JSON.parse(await response.content.text());
  if (controller.signal.aborted) return null;
  if (answer.error) forget(kind);
  return answer;
}
