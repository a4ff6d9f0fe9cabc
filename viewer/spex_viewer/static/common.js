// What every page needs. Strings become text nodes, never markup.

const DATA = JSON.parse(document.getElementById("data").textContent);

const byId = (id) => document.getElementById(id);

// Asks the server that sent this page, with the token of the page's own address. A body is posted.
function askServer(path, parameters, body, more = {}) {
  const token = new URLSearchParams(location.search).get("token");
  const headers = { "Content-Type": "application/json" };
  const options = body && { method: "POST", headers, body: JSON.stringify(body), ...more };
  return fetch(`${path}?${new URLSearchParams({ ...parameters, token })}`, options);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Takes what `Drawing.themed_svg` gives.
function parseDrawing(source) {
  const parsed = new DOMParser().parseFromString(source, "image/svg+xml");
  return document.importNode(parsed.documentElement, true);
}

function formatBytes(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return `${(bytes / 1024 ** power).toFixed(1)} ${" KMG"[power]}B`;
}

// A notebook's cell has no storage, and any storage can be full or forbidden.
function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`spex-${key}`));
  } catch {
    return null;
  }
}

// Returns whether it was kept.
function remember(storage, key, value) {
  try {
    window[storage].removeItem(`spex-${key}`);
    window[storage].setItem(`spex-${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function toggleTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  remember("localStorage", "theme", root.dataset.theme);
}

filled(document.documentElement, { "data-theme": recall("localStorage", "theme") }, []);
