// Puts the parts together, and moves them through time.

const drawings = [new Timeline($("timeline").lastElementChild), new Cylinder($("cylinder")), new Planes($("planes"))];

function showNow() {
  const episode = spanAt(meeting.structure, now.t);
  const talk = people.filter((person) => spanAt(person.speech, now.t)).map((person) => {
    const to = spanAt(person.addressing, now.t)?.to;
    return ` ${person.name} is speaking${to == null ? "" : ` to ${nameOf(to)}`}.`;
  });
  $("now").replaceChildren(html("b", {}, episode ? `${episodeName(episode)}.` : ""), ...talk);
  $("clock").value = `${clock(now.t)} / ${clock(meeting.seconds)}`;
  $("scrub").value = now.t;
  gallery.turnTo(now.t);
  for (const drawing of drawings) drawing.draw();
}

function showNamed() {
  $("lanes").replaceChildren(html("div", {}, "The talk"), ...people.map((p) => html("div", {}, dot(p), p.name)));
  showSummary();
  showRelation();
  showEvents();
  showNow();
}

let playing = 0; // the animation frame that is awaited
function play(on) {
  cancelAnimationFrame(playing);
  $("play").textContent = on ? "Pause" : "Play";
  let before;
  const advance = (ms) => {
    now.set(now.t + (Math.min(ms - (before ?? ms), 500) / 1000) * $("speed").value);
    before = ms;
    if (now.t > meeting.seconds - 0.02) play(false);
    else playing = requestAnimationFrame(advance);
  };
  if (on && now.t > meeting.seconds - 0.3) now.set(0);
  playing = on ? requestAnimationFrame(advance) : 0;
}

function saveCopy() {
  const named = { ...meeting, people: meeting.people.map((p) => ({ ...p, name: nameOf(p.id) })) };
  blankPage.querySelector("#meeting").textContent = JSON.stringify(named).replaceAll("<", "\\u003c");
  const file = new Blob(["<!doctype html>\n", blankPage.outerHTML], { type: "text/html" });
  html("a", { href: URL.createObjectURL(file), download: "report.html" }).click();
}

$("scrub").max = meeting.seconds;
$("scrub").oninput = (event) => now.set(Number(event.target.value));
$("play").onclick = () => play(!playing);
$("save").onclick = saveCopy;
if (stills.length > 1 && stills[1].t_s >= 2) {
  $("stills-note").textContent = `Pictures are stills, ${duration(stills[1].t_s)} apart; everything drawn is for the moment itself.`;
}
addEventListener("resize", showNow);
matchMedia("(prefers-color-scheme: dark)").onchange = showNow;
now.watchers.push(showNow);
// It opens on something worth seeing: the middle of the longest turn.
const longestTurn = most(meeting.turns, length);
now.t = longestTurn ? longestTurn.start_s + length(longestTurn) / 2 : 0;
showPeople(showNamed);
showNamed();
