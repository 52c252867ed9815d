// Making elements. Names come from strangers' files, so they enter the page only as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isNarrow = () => matchMedia("(max-width: 900px)").matches;
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...present(children));
  return node;
}

const refill = (node, ...children) => node.replaceChildren(...present(children));
const muted = (...children) => element("span", { className: "muted" }, children);
const paragraph = (...children) => element("p", {}, children);
const flag = (text) => text && element("span", { className: "flag" }, text);
const action = (label, onclick) => element("button", { type: "button", className: "action", onclick }, label);

// A long name breaks between its words.
const breakable = (name) => name.split(/(?<=[a-z\d])(?=[A-Z])|(?<=[_/])/).map((part, place) => [place > 0 && element("wbr", {}), part]);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups];
}
