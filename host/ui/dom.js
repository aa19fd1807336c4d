// Builds the page. Plugins write much of what it shows, so every string passes through here, and
// becomes text in which nothing is hidden.

/** Controls, line breaks and all that is invisible, but for the joiners that scripts and emoji need. */
const HIDDEN = /((?:(?!\u200c|\u200d|\ufe0e|\ufe0f)[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])+)/u;

const escapes = (hidden) => Array.from(hidden, (c) => `\\u{${c.codePointAt(0).toString(16)}}`).join("");

/** `text`, split into what can be seen and what `mark` makes of the escapes for the rest. */
const revealed = (text, mark) => text.split(HIDDEN).map((part, index) => (index % 2 ? mark(escapes(part)) : part));

function nodes(child) {
  if (child instanceof Node) return [child];
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child == null || child === false) return [];
  return revealed(String(child), (escaped) => h("mark", escaped));
}

function append(parent, children) {
  for (const node of nodes(children)) parent.append(node);
  return parent;
}

function build(create, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length > 0) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value != null && value !== false) element.setAttribute(name, revealed(String(value), String).join(""));
  }
  return append(element, children);
}

/** `h("a.quiet", { href }, "text", child)`. The attributes are optional. */
export const h = (selector, ...children) => build((tag) => document.createElement(tag), selector, children);

export const svg = (selector, ...children) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, children);

/** Text that keeps its line ends and tabs. */
export const lines = (text) => text.split(/(\r?\n|\t)/).map((part, index) => (index % 2 ? new Text(part) : part));

/** The focus stays where it was, or goes to the new element with the same `data-key`. */
function redraw(parent, draw) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren(append(new DocumentFragment(), draw()));
  const key = focused?.dataset.key;
  const heir = key ? parent.querySelector(`[data-key="${CSS.escape(key)}"]`) : focused;
  heir?.focus({ preventScroll: true });
}

export const fill = (parent, ...children) => redraw(parent, () => children);

/** A function that draws its data into `parent` if that has changed, and so leaves a selection alone. */
export function region(parent, draw) {
  let drawn;
  return (...data) => {
    const text = JSON.stringify(data);
    if (text !== drawn) redraw(parent, () => draw(...data));
    drawn = text;
  };
}
