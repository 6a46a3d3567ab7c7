// The address is the only record of where the user is: #/screen?what=it&shows=now

export function currentPath() {
  return location.hash.split("?")[0];
}

/** What a screen shows, read from the address. Fires "change", also on Back and Forward. */
export class View extends EventTarget {
  #path = currentPath();

  constructor(signal) {
    super();
    addEventListener("hashchange", () => this.#announce(), { signal });
  }

  get(name) {
    return this.#query().get(name);
  }

  /** The names that start with `prefix`, without it. */
  names(prefix) {
    return [...this.#query().keys()]
      .filter((name) => name.startsWith(prefix))
      .map((name) => name.slice(prefix.length));
  }

  /** The address with these values changed. Null and "" remove one. */
  href(changes) {
    const query = this.#query();
    for (const [name, value] of Object.entries(changes)) {
      if (value === null || value === "") query.delete(name);
      else query.set(name, value);
    }
    return query.size ? `${this.#path}?${query}` : this.#path;
  }

  /** A step that Back undoes. */
  go(changes) {
    const href = this.href(changes);
    if (href !== this.href({})) history.pushState(null, "", href);
    this.#announce();
  }

  /** A change too small to be a step of its own, such as a letter typed. */
  adjust(changes) {
    history.replaceState(null, "", this.href(changes));
    this.#announce();
  }

  /** Call `show` now, and after every change. */
  watch(show) {
    this.addEventListener("change", show);
    show();
  }

  /** Call `show` with what `pick` returns: now, and whenever its JSON has changed. */
  watchValue(pick, show) {
    let shown;
    this.watch(() => {
      const value = pick();
      if (JSON.stringify(value) === shown) return;
      shown = JSON.stringify(value);
      show(value);
    });
  }

  #query() {
    return new URLSearchParams(location.hash.slice(currentPath().length));
  }

  #announce() {
    if (currentPath() === this.#path) this.dispatchEvent(new Event("change"));
  }
}
