// Building the page. Users' text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Only what has changed is replaced, so that a selection, an open menu or a tap is not lost.
export function fill(id, children) {
  const target = byId(id);
  [...target.children].slice(children.length).forEach((extra) => extra.remove());
  children.forEach((child, i) => {
    const old = target.children[i];
    if (!old) {
      target.append(child);
    } else if (!old.cloneNode().isEqualNode(child.cloneNode())) {
      old.replaceWith(child);
    } else if (!old.isEqualNode(child)) {
      old.replaceChildren(...child.childNodes);
    }
  });
}

// Plotly reads some HTML in its labels.
export const plotlyText = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

let plotly = null;

// Plotly takes a slow phone seconds to load and start, so that waits until the page has painted.
export function plotlyReady() {
  plotly ??= new Promise((resolve, reject) => {
    const onerror = () => {
      plotly = null;
      reject(new Error("the chart library did not load"));
    };
    const script = element("script", {
      src: "static/plotly.min.js",
      onload: () => resolve(window.Plotly),
      onerror,
    });
    requestAnimationFrame(() => document.head.append(script));
  });
  return plotly;
}
