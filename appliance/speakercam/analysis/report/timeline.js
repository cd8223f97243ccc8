// Who spoke when: a lane for the structure of the talk, and one for each person.

class Timeline {
  static LANE = 32;

  constructor(canvas) {
    Object.assign(this, { canvas, start: 0, shown: meeting.seconds });
    canvas.style.height = `${(people.length + 1) * Timeline.LANE + 24}px`;
    const seek = (event) => now.set(this.start + (event.offsetX / canvas.clientWidth) * this.shown);
    canvas.onpointerdown = (event) => (canvas.setPointerCapture(event.pointerId), seek(event));
    canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && seek(event);
    const [closer, further] = $("stretch").children;
    closer.onclick = () => this.zoom(1 / 3);
    further.onclick = () => this.zoom(3);
  }

  zoom(by) {
    this.shown = clamp(this.shown * by, Math.min(10, meeting.seconds), meeting.seconds);
    this.start = clamp(now.t - this.shown / 2, 0, meeting.seconds - this.shown);
    this.draw();
  }

  draw() {
    if (now.t < this.start || now.t > this.start + this.shown) return this.zoom(1);
    const [pen, w, h] = surface(this.canvas), { LANE } = Timeline;
    const x = (t) => ((t - this.start) / this.shown) * w;
    const visible = (spans) =>
      spans.slice(Math.max(lastUpTo(spans, this.start), 0), lastUpTo(spans, this.start + this.shown) + 1);
    const bar = (span, top, tall) => pen.fillRect(x(span.start_s), top, x(span.end_s) - x(span.start_s), tall);
    const [line, soft, ink, cut] = ["line", "soft", "ink", "cut"].map(themed);

    const step = [1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600].find((s) => (s / this.shown) * w > 70) ?? 7200;
    for (let t = Math.ceil(this.start / step) * step; x(t) < w - 30; t += step) {
      pen.fillStyle = line;
      pen.fillRect(x(t), 4, 1, h - 8);
      pen.fillStyle = soft;
      pen.fillText(clock(t), x(t) + 4, h - 5);
    }
    const kinds = Object.fromEntries(KINDS.map((k) => [k, themed(k)]));
    for (const episode of visible(meeting.structure)) {
      pen.fillStyle = kinds[episode.kind];
      bar({ ...episode, end_s: episode.end_s - Math.min(this.shown / w, length(episode) / 8) }, 10, 16);
    }
    pen.textAlign = "center";
    const marksFit = this.shown / w < 1.5; // otherwise they would bury the bars
    people.forEach((person, n) => {
      const top = (n + 1) * LANE;
      pen.fillStyle = line;
      pen.fillRect(0, top + 18, w, 1);
      pen.fillStyle = person.colour;
      for (const span of visible(person.speech)) bar(span, top + 10, 16);
      if (!marksFit) return;
      pen.fillStyle = soft;
      for (const { start_s, kind } of visible(person.gestures)) pen.fillText(kind === "nod" ? "●" : "×", x(start_s), top + 22);
      pen.fillStyle = cut;
      for (const { t_s, by } of meeting.interruptions) if (by === person.id) pen.fillText("▼", x(t_s), top + 10);
    });
    pen.fillStyle = ink;
    pen.fillRect(Math.min(x(now.t), w - 2), 2, 2, h - 22);
  }
}
