"use strict";
// The data, and what every part of the page uses. Names are only ever set as text.

const blankPage = document.documentElement.cloneNode(true); // for saving a copy
const $ = (id) => document.getElementById(id);
const meeting = JSON.parse($("meeting").textContent);
const stills = JSON.parse($("stills").textContent);
const FAR_END = 0;
const KINDS = ["monologue", "dialogue", "divergence"];
const CAMERA = { id: FAR_END, name: "Camera", colour: "#7d8794", seat: [0, 0] };
const COLOURS = ["#3b7ddd", "#e8833a", "#2fa37c", "#d6568f", "#8d6bd8", "#c9a227",
  "#2aa9c4", "#d4574e", "#7fa63a", "#a9795b", "#5f6fc4", "#c06fc9"];

const sum = (items, value = (x) => x) => items.reduce((total, x) => total + value(x), 0);
const most = (items, value) => items.reduce((a, b) => (value(b) > value(a) ? b : a), items[0]);
const length = (span) => span.end_s - span.start_s;
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const radians = (degrees) => (degrees * Math.PI) / 180;
const percent = (share) => `${Math.round(100 * (share || 0))}%`;
const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function clock(seconds) {
  const text = new Date(Math.floor(seconds) * 1000).toISOString().slice(14, 19);
  return seconds >= 3600 ? `${Math.floor(seconds / 3600)}:${text}` : text.replace(/^0/, "");
}

function duration(seconds) {
  const s = Math.round(seconds), minutes = Math.round(s / 60);
  if (s < 60) return `${s} s`;
  if (s < 600 && s % 60) return `${Math.floor(s / 60)} min ${s % 60} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`.replace(" 0 min", "");
}

function filled(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node[key] = value;
    else node.setAttribute(key, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS($("graph").namespaceURI, tag), attributes, children);

/** The index of the last item whose key is at most t, or -1. */
function lastUpTo(items, t, key = "start_s") {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle][key] <= t) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function spanAt(spans, t) {
  const span = spans[lastUpTo(spans, t)];
  return span && t < span.end_s ? span : undefined;
}

/** A canvas's context, cleared, in CSS pixels. */
function surface(canvas) {
  const w = canvas.clientWidth, h = canvas.clientHeight, pen = canvas.getContext("2d");
  canvas.width = w * devicePixelRatio;
  canvas.height = h * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return [pen, w, h];
}

const jpegUrl = (data) => `data:image/jpeg;base64,${data}`;

/** Where a head is, as [x, y] in metres; undefined while it is out of sight. */
function placeAt(head, n) {
  if (head.distance_m[n] == null) return undefined;
  const azimuth = radians(head.azimuth_deg[n]);
  const reach = head.distance_m[n] * Math.cos(radians(head.elevation_deg[n]));
  return [reach * Math.cos(azimuth), reach * Math.sin(azimuth)];
}

const people = meeting.people.map((person, n) => {
  const { id, head } = person, every = Math.ceil(head.distance_m.length / 200);
  const places = head.distance_m.map((_, k) => k % every === 0 && placeAt(head, k)).filter(Boolean);
  const median = (axis) => places.map((p) => p[axis]).sort((a, b) => a - b)[places.length >> 1] ?? 0;
  const pictured = stills.filter((still) => still.faces[id]);
  const turned = (still) => Math.abs(head.yaw_deg[Math.round((still.t_s - head.start_s) / head.step_s)] ?? 90);
  return {
    ...person,
    colour: id === FAR_END ? CAMERA.colour : COLOURS[n % COLOURS.length],
    seat: [median(0), median(1)],
    portrait: most(pictured, (still) => -turned(still))?.faces[id],
    speech: meeting.speech.filter((span) => span.by === id),
  };
});
const inRoom = people.filter((person) => person.id !== FAR_END);
const byId = new Map([CAMERA, ...people].map((person) => [person.id, person]));
const nameOf = (id) => byId.get(id).name;
const shortName = ({ name }) => ([...name].length > 16 ? `${[...name].slice(0, 15).join("")}…` : name);
const dot = (person) => html("span", { class: "dot", style: `background:${person.colour}` });

function episodeName({ kind, members }) {
  if (kind === "monologue") return `${nameOf(members[0])} holds the floor`;
  if (kind === "dialogue") return `${members.map(nameOf).join(" and ")} are in dialogue`;
  return "Nobody holds the floor";
}

/** The time that the page shows. */
const now = {
  t: 0,
  watchers: [],
  set(t) {
    this.t = clamp(t, 0, Math.max(meeting.seconds - 0.01, 0));
    for (const watcher of this.watchers) watcher();
  },
};
