// Pan and zoom, by drag, wheel and pinch.

const MARGIN = 20;
// Room for the switch that floats over the picture.
const HEADROOM = 32;
const LARGEST_FIT = 1.25;
const LARGEST = 3;
const READABLE = 0.7;
const DRAG_SLACK = 4;

export class Camera {
  #surface;
  #scene;
  #content = { width: 1, height: 1 };
  #pointers = new Map();
  #travel = 0;
  #fitted = true;
  #view = { x: 0, y: 0, scale: 1 };

  /** `surface` is the svg element, and `scene` the group in it that moves. */
  constructor(surface, scene) {
    this.#surface = surface;
    this.#scene = scene;
    surface.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    surface.addEventListener("pointerdown", (event) => {
      this.#pointers.set(event.pointerId, this.#pointOf(event));
      this.#travel = 0;
    });
    surface.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
      surface.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
  }

  /** True if the last press moved the picture, so that it is no click. */
  get dragged() {
    return this.#travel > DRAG_SLACK;
  }

  get frame() {
    return this.#surface.getBoundingClientRect();
  }

  fit(content = this.#content) {
    this.#content = content;
    const { width, height } = this.frame;
    const scale = this.#fittingScale();
    this.#set(
      (width - content.width * scale) / 2,
      (height + HEADROOM - content.height * scale) / 2,
      scale,
    );
    this.#fitted = true;
  }

  /** After a resize, keep a fitted picture fitted and leave one that the user has moved. */
  resized() {
    if (this.#fitted) this.fit();
  }

  pan(dx, dy) {
    this.#set(this.#view.x + dx, this.#view.y + dy, this.#view.scale);
  }

  zoom(factor, [aboutX, aboutY] = [this.frame.width / 2, this.frame.height / 2]) {
    const { x, y, scale } = this.#view;
    const ratio = Math.min(LARGEST, Math.max(this.#fittingScale() / 2, scale * factor)) / scale;
    this.#set(aboutX - (aboutX - x) * ratio, aboutY - (aboutY - y) * ratio, scale * ratio);
  }

  /** Centre a point of the scene, unless it can be read where it is. */
  reveal([pointX, pointY]) {
    const { width, height } = this.frame;
    const { x, y, scale } = this.#view;
    const inside = (position, size) => position > MARGIN && position < size - MARGIN;
    const legible = scale >= READABLE / 2;
    if (legible && inside(x + pointX * scale, width) && inside(y + pointY * scale, height)) return;
    const next = legible ? scale : READABLE;
    this.#set(width / 2 - pointX * next, height / 2 - pointY * next, next);
  }

  #fittingScale() {
    const { width, height } = this.frame;
    const room = (size) => Math.max(1, size - 2 * MARGIN);
    return Math.min(
      LARGEST_FIT,
      room(width) / this.#content.width,
      room(height - HEADROOM) / this.#content.height,
    );
  }

  #set(x, y, scale) {
    this.#view = { x, y, scale };
    this.#fitted = false;
    this.#scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.#surface.classList.toggle("distant", scale < READABLE / 3);
  }

  #pointOf(event) {
    const { left, top } = this.frame;
    return [event.clientX - left, event.clientY - top];
  }

  #wheel(event) {
    event.preventDefault();
    // A pinch on a touchpad arrives as small wheel steps with Control held.
    this.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), this.#pointOf(event));
  }

  #drag(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#pointOf(event);
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.#pointers.set(event.pointerId, to);
    this.#travel += distance(from, to);
    if (!this.dragged) return;
    this.#surface.setPointerCapture(event.pointerId);
    const other = [...this.#pointers.values()].find((point) => point !== to);
    if (other) this.zoom(distance(to, other) / (distance(from, other) || 1), other);
    else this.pan(to[0] - from[0], to[1] - from[1]);
  }
}
