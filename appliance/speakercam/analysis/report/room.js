// The two 3-D views, drawn back to front on a plain canvas. Points are [x, y, z] in metres from
// the camera, z up. `REACH` is how far off the furthest seat is.

const REACH = Math.max(0.5, ...inRoom.map((person) => Math.hypot(...person.seat)));
const ROUND = Array.from({ length: 61 }, (_, n) => radians(6 * n));
const along = ([x, y], angle, far, z = 0) => [x + far * Math.cos(angle), y + far * Math.sin(angle), z];
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const extent = (values) => [Math.min(...values), Math.max(...values)];
const regulars = inRoom.filter((person) => person.present_s >= meeting.seconds / 5);
const ELBOW = clamp( // the room that each person has
  Math.min(...regulars.flatMap((a) => regulars.filter((b) => b !== a).map((b) => apart(a.seat, b.seat)))),
  0.12 * REACH, 0.75 * REACH);

/** Everyone at a time: where they are, which way they face, and what they do. */
function companyAt(t, hub) {
  return people.flatMap((person) => {
    const { head } = person, n = Math.floor((t - head.start_s) / head.step_s + 1e-6);
    const place = person.id === FAR_END ? hub : placeAt(head, n), yaw = head.yaw_deg[n];
    return place ? [{
      person,
      place,
      facing: yaw == null ? undefined : radians(head.azimuth_deg[n] + 180 - yaw),
      speaking: Boolean(spanAt(person.speech, t)),
      looksAt: spanAt(person.attention, t)?.at,
      doing: [spanAt(person.gestures, t)?.kind, spanAt(person.expressions, t)?.looks].filter((x) => x && x !== "neutral"),
    }] : [];
  });
}

/** The last still that has been decoded stays up until the one that is wanted has been. */
const gallery = {
  walls: [],
  faces: {},
  async turnTo(t) {
    const still = stills[Math.max(lastUpTo(stills, t, "t_s"), 0)];
    if (this.busy || still === this.still) return;
    const decoded = async (jpeg) => {
      const image = Object.assign(new Image(), { src: jpegUrl(jpeg) });
      await image.decode();
      return image;
    };
    this.busy = true;
    const [walls, faces] = await Promise.all([
      Promise.all(still.walls.map(async ({ jpeg, edges }) => ({ image: await decoded(jpeg), edges }))),
      Promise.all(Object.entries(still.faces).map(async ([id, jpeg]) => [id, await decoded(jpeg)])),
    ]);
    Object.assign(this, { still, walls, faces: { ...this.faces, ...Object.fromEntries(faces) }, busy: false });
    now.set(now.t);
  },
};

class View {
  /** `outline` has the points that must be in view; zooming closes in at height `focusZ`. */
  constructor(figure, outline, focusZ, tiltDeg) {
    const canvas = (this.canvas = figure.querySelector("canvas"));
    this.centre = [0, 1].map((axis) => sum(extent(outline.map((point) => point[axis]))) / 2);
    this.radius = Math.max(...outline.map((p) => apart(p, this.centre)));
    Object.assign(this, { outline, focusZ, hub: [0, 0] });
    const home = { turn: radians(90), tilt: radians(tiltDeg), zoom: 1 };
    Object.assign(this, home);
    canvas.ondblclick = () => Object.assign(this, home).draw();
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) =>
      canvas.hasPointerCapture(event.pointerId) && this.move(event.movementX, event.movementY, 1);
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && document.activeElement !== canvas) return; // let the page scroll past
      event.preventDefault();
      this.move(0, 0, Math.exp(-clamp(event.deltaY, -30, 30) / 200));
    }, { passive: false });
    const keys = { ArrowLeft: [-20, 0, 1], ArrowRight: [20, 0, 1], ArrowUp: [0, -12, 1], ArrowDown: [0, 12, 1], "+": [0, 0, 1.3], "=": [0, 0, 1.3], "-": [0, 0, 1 / 1.3] };
    canvas.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.move(...keys[event.key]);
    };
    figure.querySelectorAll("button").forEach((button, n) => (button.onclick = () => this.move(...keys["+-"[n]])));
  }

  move(right, down, closer) {
    this.turn -= right / 130 / Math.sqrt(this.zoom);
    this.tilt = clamp(this.tilt + down / 200, radians(5), radians(85));
    this.zoom = clamp(this.zoom * closer, 0.7, 6);
    this.draw();
  }

  /** Sets up the projection. `closeness` runs from 0, for everyone, to 1, for the person at the back. */
  begin(backOf) {
    [this.pen, this.w, this.h] = surface(this.canvas);
    this.company = companyAt(now.t, this.hub);
    this.labels = [];
    this.closeness = clamp((this.zoom - 1) / 1.5, 0, 1);
    const off = ({ place }) => Math.cos(Math.atan2(place[1] - this.centre[1], place[0] - this.centre[0]) - this.turn);
    const weights = this.company.map((one) => Math.exp(25 * off(one))), total = sum(weights);
    const back = [0, 1].map((axis) => sum(this.company.map((one, n) => (backOf(one)[axis] * weights[n]) / total)));
    this.pitch = this.tilt * (1 - 0.6 * this.closeness);
    Object.assign(this, { target: [...this.centre, this.focusZ], focal: 1, origin: [0, 0] });
    const [xs, ys] = [0, 1].map((axis) => extent(this.outline.map((point) => this.project(point)[axis])));
    const fit = Math.min((this.w - 30) / (xs[1] - xs[0]), (this.h - 76) / (ys[1] - ys[0]));
    this.focal = fit * this.zoom;
    this.origin = [[this.w, xs], [this.h + 28, ys]].map(([side, ends]) => (side - (1 - this.closeness) * this.focal * sum(ends)) / 2);
    for (const axis of [0, 1]) this.target[axis] += this.closeness * (back[axis] - this.centre[axis]);
  }

  /** [x, y] on the canvas, depth, and pixels a metre. */
  project([px, py, pz = 0]) {
    const [x, y, z] = [px - this.target[0], py - this.target[1], pz - this.target[2]];
    const cos = Math.cos(this.turn), sin = Math.sin(this.turn), away = x * cos + y * sin;
    const { pitch: tilt, origin: [left, top] } = this;
    const depth = 5 * this.radius + away * Math.cos(tilt) - z * Math.sin(tilt);
    const scale = this.focal / Math.max(depth, 0.2 * this.radius);
    return [left + (x * sin - y * cos) * scale, top - (z * Math.cos(tilt) + away * Math.sin(tilt)) * scale, depth, scale];
  }

  shape(points, fill, stroke, width = 1) {
    const { pen } = this;
    pen.beginPath();
    for (const point of points) pen.lineTo(...this.project(point).slice(0, 2));
    if (fill) (pen.fillStyle = fill), pen.fill();
    if (stroke) (pen.strokeStyle = stroke), (pen.lineWidth = width), (pen.lineJoin = "round"), pen.stroke();
  }

  disc(place, radius, ...paint) {
    this.shape(ROUND.map((angle) => along(place, angle, radius)), ...paint);
  }

  /** The part of an image between two shares of its width, on corners TL, TR, BR, BL. */
  picture(image, left, right, corners) {
    const { pen } = this, [tl, tr, br, bl] = corners.map((corner) => this.project(corner));
    const u = left * image.width, w = (right - left) * image.width, h = image.height;
    // A canvas has no perspective, so each half gets its own affine map; they overlap to hide the seam.
    for (const [corner, across, down, sign] of [[tl, tr, bl, 1], [br, bl, tr, -1]]) {
      const [a, b, c, d] = [across[0] - corner[0], across[1] - corner[1], down[0] - corner[0], down[1] - corner[1]];
      const spill = pen.globalAlpha === 1 ? 0.7 : 0, [sx, sy] = [Math.hypot(a, b), Math.hypot(c, d)].map((px) => spill / Math.max(px, 1));
      pen.save();
      pen.transform(a, b, c, d, corner[0], corner[1]);
      pen.beginPath();
      for (const point of [[-sx, -sy], [1 + sx, -sy], [1 + sx, sy], [sx, 1 + sy], [-sx, 1 + sy]]) pen.lineTo(...point);
      pen.clip();
      pen.scale(sign / w, sign / h);
      pen.drawImage(image, sign > 0 ? -u : -u - w, sign > 0 ? 0 : -h);
      pen.restore();
    }
  }

  label(text, point, below, colour = "#0b0e13c0") {
    const { pen } = this, [x, y] = this.project(point), w = pen.measureText(text).width + 12;
    const clashes = (other) => Math.abs(other.x - x) < (other.w + w) / 2 && Math.abs(other.y - y - below) < 19;
    while (this.labels.some(clashes)) below += 4 * Math.sign(below);
    this.labels.push({ x, y: y + below, w });
    pen.beginPath();
    pen.roundRect(x - w / 2, y + below - 9, w, 18, 9);
    pen.fillStyle = colour;
    pen.fill();
    Object.assign(pen, { fillStyle: "#fff", textAlign: "center", textBaseline: "middle" }).fillText(text, x, y + below);
  }

  /** What both views have on the floor: the camera, fields of view, and a disc for each person. */
  ground(radius) {
    this.disc(this.hub, 0.06 * ELBOW, "#8994a5");
    for (const { place, facing } of this.company) {
      if (facing === undefined) continue;
      for (const far of [0.5, 0.8, 1.1]) {
        const arc = [-0.3, -0.15, 0, 0.15, 0.3].map((off) => along(place, facing + off, far * Math.min(REACH, 2.5 * ELBOW)));
        this.shape([place, ...arc], "#5aa9ff1a");
      }
    }
    for (const { person, place, speaking } of this.company) {
      this.disc(place, radius, person.colour);
      if (speaking) this.disc(place, 0.55 * radius, "#ff2d2d", "#fff", 2);
    }
  }
}

class Cylinder extends View {
  static RADIUS = 1.28 * REACH;

  constructor(figure) {
    const edges = stills[0]?.walls.flatMap((wall) => wall.edges) ?? [];
    // One camera that never turns shows a part of the cylinder; otherwise room is left for all of it.
    const fixed = edges.length && stills.every(({ walls }) => walls.length === 1 && walls[0].edges[0][0] === edges[0][0]);
    const rim = (fixed ? edges.map(([azimuth]) => radians(azimuth)) : ROUND).map((angle) => along([0, 0], angle, Cylinder.RADIUS));
    // The wall stands on the floor, so its horizon is this far up.
    const [low, high] = extent([0, ...edges.flatMap((edge) => edge.slice(1))]).map((slope) => slope * Cylinder.RADIUS);
    const tops = rim.map(([x, y]) => [x, y, high - low]);
    super(figure, [...ROUND.map((angle) => along([0, 0], angle, 0.1 * REACH)), ...rim, ...tops], -low, 22);
    this.rim = fixed ? [[0, 0], ...rim] : rim;
  }

  draw() {
    const { RADIUS } = Cylinder;
    this.begin(({ place }) => along([0, 0], Math.atan2(place[1], place[0]), RADIUS));
    const { pen } = this, onWall = (edge, end) => along([0, 0], radians(edge[0]), RADIUS, this.focusZ + RADIUS * edge[end]);
    const panels = gallery.walls.flatMap(({ image, edges }) => edges.slice(1).map((right, n) => {
      const left = edges[n], corners = [onWall(left, 1), onWall(right, 1), onWall(right, 2), onWall(left, 2)];
      const [a, b] = corners.slice(0, 2).map((corner) => this.project(corner));
      return { image, shares: [n, n + 1].map((k) => k / (edges.length - 1)), corners, inside: b[0] > a[0], depth: a[2] + b[2] };
    })).sort((a, b) => b.depth - a.depth);
    const paint = (inside) => {
      for (const panel of panels) if (panel.inside === inside) this.picture(panel.image, ...panel.shares, panel.corners);
    };
    this.shape(this.rim, "#ffffff12");
    paint(true);
    pen.globalAlpha = 0.1 * (1 - this.closeness); // the near wall is seen through
    paint(false);
    pen.globalAlpha = 1;
    for (const { corners, inside } of panels) if (!inside) this.shape(corners.slice(0, 2), null, "#ffffff30");
    this.ground(0.17 * ELBOW);
    for (const { person, place } of this.company) this.label(shortName(person), place, 13 + 0.1 * ELBOW * this.project(place)[3]);
  }
}

class Planes extends View {
  static SIDE = Math.min(0.86 * ELBOW, 0.52 * REACH);
  static LIFT = 0.12 * ELBOW;

  constructor(figure) {
    // A camera far from everyone is drawn nearer than it is, to leave room for the faces.
    const { SIDE, LIFT } = Planes, places = inRoom.map((person) => person.seat);
    const middle = [0, 1].map((axis) => sum(places, (place) => place[axis]) / (places.length || 1));
    const hub = middle.map((v) => v * Math.max(1 - (2.2 * ELBOW) / Math.hypot(...middle), 0)), seats = [hub, ...places];
    const round = (seat, z) => [0, 1, 2, 3, 4, 5].map((n) => along(seat, radians(60 * n), 0.6 * SIDE, z));
    super(figure, seats.flatMap((seat) => [...round(seat, 0), ...round(seat, LIFT + 1.1 * SIDE)]), LIFT + SIDE / 2, 44);
    this.hub = hub;
  }

  arrow(from, to, colour) {
    const angle = Math.atan2(to[1] - from[1], to[0] - from[0]), unit = 0.06 * ELBOW, far = apart(from, to);
    // Off to one side, so that two who look at each other have an arrow each.
    const at = (ahead, aside) => along(along(from, angle, ahead), angle - Math.PI / 2, (aside + 1.1) * unit);
    const start = Math.min(3 * unit, 0.2 * far), tip = far - Math.min(5 * unit, 0.25 * far), neck = tip - 3 * unit;
    this.shape([at(start, -0.35), at(neck, -0.35), at(neck, -1.2), at(tip, 0), at(neck, 1.2), at(neck, 0.35), at(start, 0.35)], colour);
  }

  plane({ person, place, speaking, doing }) {
    const { SIDE, LIFT } = Planes, { pen } = this, image = gallery.faces[person.id];
    // A plane faces the camera that filmed it, but turns and leans enough never to be seen edge-on.
    const off = Math.atan2(place[1], place[0]) - this.turn, behind = Math.cos(off) < 0;
    const normal = this.turn + (behind ? Math.PI - 0.3 * Math.sin(off) : 0.3 * Math.sin(off));
    const lean = 0.7 * this.pitch, spine = (up) => along(place, this.turn, up * SIDE * Math.sin(lean));
    const corner = (side, up) => along(spine(up), normal - Math.PI / 2, (side * SIDE) / 2, LIFT + up * SIDE * Math.cos(lean));
    const corners = [corner(-1, 1), corner(1, 1), corner(1, 0), corner(-1, 0)];
    const nearer = this.project(this.target)[2] - this.project(along(place, 0, 0, this.target[2]))[2];
    pen.globalAlpha = nearer > SIDE ? 1 - this.closeness : 1;
    this.shape([[...place, 0], [...place, LIFT]], null, person.colour, 2);
    this.shape(corners, `${person.colour}70`);
    if (image) this.picture(image, 0, 1, corners);
    this.shape([...corners, ...corners.slice(0, 2)], null, speaking ? "#ff2d2d" : person.colour, speaking ? 4 : 2);
    this.label([shortName(person), ...doing].join(" · "), corner(0, 1), -13, speaking ? "#d21f1f" : undefined);
    pen.globalAlpha = 1;
  }

  draw() {
    this.begin(({ place }) => place);
    const { company } = this, placeOf = (id) => (id === FAR_END ? this.hub : company.find((one) => one.person.id === id)?.place);
    this.disc(this.centre, 0.95 * this.radius, "#ffffff0d", "#ffffff30");
    this.ground(0.14 * ELBOW);
    for (const { person, place, looksAt } of company) {
      if (placeOf(looksAt)) this.arrow(place, placeOf(looksAt), person.colour);
      const watchers = company.filter((one) => one.looksAt === person.id).length;
      for (let ring = 1; ring < watchers; ring++) this.disc(place, (0.16 + 0.06 * ring) * ELBOW, null, "#ffe08a", 1.5);
    }
    const depth = ({ place }) => this.project(place)[2];
    for (const one of company.sort((a, b) => depth(b) - depth(a))) {
      if (one.person.id === FAR_END) this.label(shortName(one.person), one.place, 20, one.speaking ? "#d21f1f" : undefined);
      else this.plane(one);
    }
  }
}
