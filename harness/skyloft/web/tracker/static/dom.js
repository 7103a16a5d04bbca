// Building the page. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

// Children that are null, false or empty are left out. A `key` lets `fill` know a node again.
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== false) {
      node.setAttribute(name === "key" ? "data-key" : name, value);
    }
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(make("use")).setAttribute("href", `static/icons.svg#${name}`);
  return svg;
}

const identity = (node, index) => `${node.nodeName} ${node.dataset?.key ?? `#${index}`}`;

function update(node, fresh) {
  if (node.isEqualNode(fresh)) {
    return;
  }
  if (node.nodeType === Node.TEXT_NODE) {
    node.data = fresh.data;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (!fresh.hasAttribute(name)) {
      node.removeAttribute(name);
    } else if (node.getAttribute(name) !== fresh.getAttribute(name)) {
      node.setAttribute(name, fresh.getAttribute(name));
    }
  }
  fill(node, ...fresh.childNodes);
}

// Gives a node these children, touching only what differs, so that selection and focus stay.
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const old = new Map([...parent.childNodes].map((node, index) => [identity(node, index), node]));
  const nodes = children
    .flat()
    .filter(Boolean)
    .map((child, index) => {
      const fresh = child instanceof Node ? child : new Text(child);
      const node = old.get(identity(fresh, index));
      old.delete(identity(fresh, index));
      if (node) {
        update(node, fresh);
      }
      return node ?? fresh;
    });
  old.forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) {
      parent.insertBefore(node, parent.childNodes[index] ?? null);
    }
  });
  if (focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}

export function show(id, shown) {
  byId(id).hidden = !shown;
}

// An element that is there only while it has something to say.
export function say(id, text) {
  show(id, text);
  fill(byId(id), text);
}

// Calls `handle` with the nearest element that matches, for clicks that ask for no new tab.
export function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      handle(target);
    }
  });
}

let toastTimer;

export function toast(text) {
  say("toast", text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(say, 5000, "toast", "");
}

// The clipboard's own interface is missing over plain HTTP, which is how a launch field has it.
export function copy(text, what) {
  const give = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const byCommand = () => {
    document.addEventListener("copy", give);
    const done = document.execCommand("copy");
    document.removeEventListener("copy", give);
    return done ? Promise.resolve() : Promise.reject();
  };
  (navigator.clipboard?.writeText(text).catch(byCommand) ?? byCommand()).then(
    () => toast(`${what} copied`),
    () => prompt(`${what}, for you to copy:`, text)
  );
}

// A colour of the style sheet, in the form that a canvas takes.
export function paint(colour) {
  const probe = document.body.appendChild(element("i", { style: `color: ${colour}` }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
