// Work that is not yet run. It lasts through a reload, and goes with the tab, as the key does.

const PREFIX = "nocurl.draft.";

export function recall(name) {
  return JSON.parse(sessionStorage.getItem(PREFIX + name));
}

export function remember(name, value) {
  sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
}

export function forget(name) {
  sessionStorage.removeItem(PREFIX + name);
}
