// The parts that sum up the whole meeting.

const EXPRESSIONS = { neutral: "#b9c0ca", happy: "#f0b429", surprised: "#2aa9c4", sad: "#5f6fc4", angry: "#d4574e" };
const talkSeconds = sum(people, (person) => person.talk_s);
const secondsOf = (kind) => sum(meeting.structure.filter((e) => e.kind === kind), length);
const stack = (parts) =>
  parts.map(([share, colour, title = ""]) => html("div", { title, style: `width:${100 * (share || 0)}%;background:${colour}` }));
const key = (colour, text) => html("span", {}, html("i", { style: `background:${colour}` }), text);

function showSummary() {
  const sentences = [], talker = most(people, (p) => p.talk_s), leader = most(people, (p) => p.influence);
  if (!people.length) sentences.push("Nobody was seen or heard.");
  else if (!talkSeconds) sentences.push("Nobody was heard to speak.");
  else {
    const also = leader === talker && leader.influence ? ", and drew the most attention while holding the floor" : "";
    sentences.push(`${talker.name} spoke most, with ${percent(talker.talk_s / talkSeconds)} of the talk${also}.`);
    if (leader !== talker && leader.influence) sentences.push(`${leader.name} drew the most attention while holding the floor.`);
    const longest = most(meeting.structure.filter((e) => e.kind === "dialogue"), length);
    if (longest) sentences.push(`The longest dialogue, between ${longest.members.map(nameOf).join(" and ")}, lasted ${duration(length(longest))}.`);
  }
  let spoken = 0, until = 0;
  for (const { start_s, end_s } of meeting.speech) {
    spoken += Math.max(end_s - Math.max(start_s, until), 0);
    until = Math.max(until, end_s);
  }
  document.title = `${meeting.title}: meeting report`;
  $("title").textContent = meeting.title;
  $("summary").textContent = sentences.join(" ");
  const figures = {
    Length: duration(meeting.seconds),
    "In the room": inRoom.length,
    "Someone speaking": percent(spoken / meeting.seconds),
    Turns: meeting.turns.length,
    Interruptions: meeting.interruptions.length,
  };
  $("figures").replaceChildren(...Object.entries(figures).map(([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

function showPeople(renamed) {
  const meter = (parts, text = "") => html("div", { class: "meter" }, html("div", { class: "stack" }, ...stack(parts)), text);
  const count = (items, field, value) => items.filter((item) => item[field] === value).length;
  const best = (field) => most(people, (p) => p[field])[field];
  const name = (person) => {
    const picture = person.portrait ? `;background-image:url(${jpegUrl(person.portrait)})` : "";
    const oninput = (event) => {
      person.name = event.target.value.trim() || `Person ${person.id}`;
      renamed();
    };
    return html("div", { class: "who", title: `Number ${person.id}` },
      html("span", { class: "face", style: `color:${person.colour}${picture}` }),
      html("input", { value: person.name, maxlength: 80, "aria-label": `Name of person ${person.id}`, oninput }));
  };
  const columns = {
    "": name,
    "Talk time": (p) => meter([[p.talk_s / best("talk_s"), p.colour]], `${duration(p.talk_s)} · ${percent(p.talk_s / talkSeconds)}`),
    Turns: (p) => p.turns,
    "Cut in": (p) => count(meeting.interruptions, "by", p.id),
    "Was cut into": (p) => count(meeting.interruptions, "of", p.id),
    Nods: (p) => (p.attention.length ? count(p.gestures, "kind", "nod") : "–"),
    Shakes: (p) => (p.attention.length ? count(p.gestures, "kind", "shake") : "–"),
    Influence: (p) => meter([[p.influence / best("influence"), p.colour]], percent(p.influence)),
  };
  if (people.some((p) => p.expressions.length)) {
    columns["How the face looked"] = ({ expressions }) => meter(Object.entries(EXPRESSIONS).map(([looks, colour]) => {
      const share = sum(expressions.filter((e) => e.looks === looks), length) / sum(expressions, length);
      return [share, colour, `${looks} ${percent(share)}`];
    }));
    $("expression-key").append(...Object.entries(EXPRESSIONS).map(([looks, colour]) => key(colour, looks)),
      "This is the shape of a face, and says nothing sure about what anyone felt.");
  }
  $("people").append(html("tr", {}, ...Object.keys(columns).map((title) => html("th", {}, title))),
    ...people.map((p) => html("tr", {}, ...Object.values(columns).map((cell) => html("td", {}, cell(p))))));
}

const linked = (links, a, b) => links.find((link) => link.from === a.id && link.to === b.id)?.seconds ?? 0;
const RELATIONS = {
  Attention: {
    note: "How much of the time each person, by row, looked at each other one. The rest went to nobody. Time when a face could not be read is left out.",
    value: (a, b) => linked(meeting.attention, a, b) / sum(a.attention, length) || 0,
    text: percent,
  },
  Addressing: {
    note: "How long each person, by row, spoke to one other in particular, and not to the room.",
    value: (a, b) => sum(a.addressing.filter((span) => span.to === b.id), length),
    text: clock,
  },
  Responses: {
    note: "How often each person, by row, answered each other one with a turn, a short remark, a nod or a shake of the head.",
    value: (a, b) => meeting.responses.filter((r) => r.by === a.id && r.to === b.id).length,
    text: String,
  },
  Influence: {
    note: "How long each person, by row, held each other one’s attention in a monologue or in a dialogue with them.",
    value: (a, b) => linked(meeting.influence, a, b),
    text: clock,
  },
};
let relation = "Attention";

function showRelation() {
  const { note, value, text } = RELATIONS[relation];
  const atCamera = relation === "Attention" && !people.includes(byId.get(FAR_END)) &&
    people.some((person) => value(person, CAMERA) > 0.05);
  const targets = atCamera ? [...people, CAMERA] : people;
  const links = people.flatMap((a) => targets.map((b) => ({ a, b, amount: a === b ? 0 : value(a, b) })));
  const top = most(links, (link) => link.amount)?.amount || 1;
  $("relations").replaceChildren(...Object.keys(RELATIONS).map((name, n) => html("button", {
    "aria-pressed": name === relation,
    onclick() {
      relation = name;
      showRelation();
      $("relations").children[n].focus();
    },
  }, name)));
  $("relation-note").textContent = note;
  const cell = ({ a, b, amount }) => html("td",
    { style: `background:color-mix(in srgb, ${a.colour} ${a === b ? 0 : 5 + (55 * amount) / top}%, transparent)` },
    a === b ? "" : amount ? text(amount) : "–");
  $("matrix").replaceChildren(
    html("tr", {}, html("td"), ...targets.map((b) => html("th", { scope: "col" }, b.name))),
    ...people.map((a) => html("tr", {}, html("th", { scope: "row" }, dot(a), a.name), ...links.filter((link) => link.a === a).map(cell))));
  drawGraph(targets, links.filter((link) => link.amount > 0.12 * top), top, text);
}

/** Everyone on a ring, in the order in which they sit. */
function drawGraph(nodes, links, top, text) {
  const centre = [0, 1].map((axis) => sum(nodes, (p) => p.seat[axis]) / (nodes.length + 1));
  const bearing = (p) => Math.atan2(p.seat[1] - centre[1], p.seat[0] - centre[0]);
  const ring = [...nodes].sort((a, b) => bearing(a) - bearing(b)), r = Math.min(30, 330 / ring.length);
  const at = (p) => {
    const angle = bearing(ring[0]) + (2 * Math.PI * ring.indexOf(p)) / ring.length;
    return [175 * Math.cos(angle), -158 * Math.sin(angle)];
  };
  const toward = ([x, y], [tx, ty], by) => {
    const far = Math.hypot(tx - x, ty - y);
    return [x + ((tx - x) * by) / far, y + ((ty - y) * by) / far];
  };
  const arrows = links.sort((p, q) => p.amount - q.amount).map(({ a, b, amount }) => {
    const [from, to] = [at(a), at(b)], width = 1 + (8 * amount) / top, barb = 5 + 1.1 * width;
    const bend = [(from[0] + to[0]) / 2 - (to[1] - from[1]) * 0.11, (from[1] + to[1]) / 2 + (to[0] - from[0]) * 0.11];
    const tip = toward(to, bend, r + 5), neck = toward(to, bend, r + 5 + barb);
    const side = [(tip[1] - neck[1]) * 0.6, (neck[0] - tip[0]) * 0.6];
    return svg("g", { opacity: 0.35 + (0.6 * amount) / top },
      svg("title", {}, `${a.name} → ${b.name}: ${text(amount)}`),
      svg("path", { d: `M${toward(from, bend, r + 3)}Q${bend} ${neck}`, fill: "none", stroke: a.colour, "stroke-width": width }),
      svg("path", { d: `M${tip}L${neck.map((v, k) => v + side[k])}l${side.map((v) => -2 * v)}z`, fill: a.colour }));
  });
  $("graph").replaceChildren(...arrows, ...ring.map((p) => svg("g", { transform: `translate(${at(p)})` },
    svg("circle", { r, fill: p.colour }),
    p.portrait ? svg("image", { href: jpegUrl(p.portrait), x: 3 - r, y: 3 - r, width: 2 * r - 6, height: 2 * r - 6, style: "clip-path:circle()" }) : "",
    svg("text", { y: at(p)[1] < -1 ? -r - 7 : r + 17 }, shortName(p)))));
}

function showEvents() {
  const row = (t, text, aside) => {
    const onclick = () => (now.set(t), $("planes").scrollIntoView({ block: "nearest", behavior: "smooth" }));
    return html("li", {}, html("button", { class: "link", onclick }, clock(t)), html("span", {}, text), html("small", {}, aside));
  };
  const list = (id, rows) => $(id).replaceChildren(...(rows.length ? rows : [html("li", {}, "None.")]));
  const shares = KINDS.map((kind) => [secondsOf(kind) / meeting.seconds, `var(--${kind})`, kind]);
  $("mix").replaceChildren(...stack(shares));
  $("mix-key").replaceChildren(...shares.map(([share, colour, kind]) => key(colour, `${percent(share)} ${kind}`)));
  list("episodes", meeting.structure.filter((e) => e.kind !== "divergence").map((e) => row(e.start_s, episodeName(e), duration(length(e)))));
  list("interruptions", meeting.interruptions.map(({ t_s, by, of, took_floor }) =>
    row(t_s, `${nameOf(by)} cuts in on ${nameOf(of)}`, took_floor ? "and takes the floor" : "and gives way")));
}
