const FRAME_MILLISECONDS = 700;
const ids = Object.keys(SHEETS);
const element = (id) => document.getElementById(id);

// Answers are kept by rater and by sheet, not by page: they carry over to a later study's page.
const unstored = new Map();

function recall(key) {
  try {
    return JSON.parse(unstored.get(key) ?? localStorage.getItem(`i2i-bench 1 ${key}`));
  } catch {
    return null;
  }
}

function remember(key, value) {
  try {
    localStorage.setItem(`i2i-bench 1 ${key}`, JSON.stringify(value));
  } catch {
    unstored.set(key, JSON.stringify(value));
    element("forgetful").hidden = false;
  }
}

let raterKey = null; // null on the welcome screen
let order = [];
let position = 0;
let frame = 0;
let paused = false;

// Read afresh each time, as the page may be open in another tab too.
const rater = () => recall(raterKey);
const unrated = ({ answers }) => order.filter((id) => !answers[id]);

function begin(name) {
  raterKey = `rater ${name.toLowerCase()}`;
  const [high, low] = crypto.getRandomValues(new Uint32Array(2));
  const id = [high, low].map((part) => part.toString(16).padStart(8, "0")).join("");
  const state = rater() ?? { id, name, revision: 0, answers: {}, ranks: {} };
  for (const sheet of ids) state.ranks[sheet] ??= Math.random();
  remember(raterKey, state);
  remember(`name on ${HEADER.page}`, name);
  order = [...ids].sort((a, b) => state.ranks[a] - state.ranks[b]);
  element("rater").textContent = state.name;
  element("welcome").hidden = true;
  element("question").hidden = false;
  show(order.indexOf(unrated(state)[0] ?? order.at(-1)));
}

function welcome() {
  raterKey = null;
  remember(`name on ${HEADER.page}`, null);
  element("question").hidden = true;
  element("welcome").hidden = false;
  element("name").value = "";
  element("name").focus();
}

function show(place) {
  position = Math.max(0, Math.min(place, order.length - 1));
  const state = rater();
  const left = unrated(state).length;
  const [original, ...versions] = SHEETS[order[position]];
  element("original").src = original;
  element("versions").replaceChildren(
    ...versions.map((src) => Object.assign(new Image(), { src, alt: "A version of the image" })),
  );
  showFrame(0);
  element("aim").textContent = AIMS[order[position]];
  element("position").textContent = `Question ${position + 1} of ${order.length}`;
  element("rated").textContent = `${order.length - left} rated`;
  for (const button of element("scale").children) {
    button.setAttribute("aria-pressed", state.answers[order[position]] === Number(button.value));
  }
  element("back").disabled = position === 0;
  element("next").disabled = position === order.length - 1;
  element("save").disabled = left === order.length;
  element("save").classList.toggle("main", left === 0);
  element("status").textContent = left ? "" : "All rated, thank you. Now save the file and send it back.";
}

function showFrame(number) {
  const pictures = [...element("versions").children];
  frame = number % pictures.length;
  pictures.forEach((picture, index) => (picture.hidden = index !== frame));
  element("version").textContent = `Version ${frame + 1} of ${pictures.length}`;
}

function rate(score) {
  const state = rater();
  state.answers[order[position]] = score;
  state.revision += 1;
  remember(raterKey, state);
  const waiting = unrated(state).map((id) => order.indexOf(id));
  show(waiting.find((place) => place > position) ?? waiting[0] ?? position);
}

function save() {
  const { id, name, revision, answers } = rater();
  const rated = ids.filter((sheet) => answers[sheet]);
  const content = { ...HEADER, rater: id, name, revision };
  content.answers = Object.fromEntries(rated.map((sheet) => [sheet, answers[sheet]]));
  // ASCII in short lines, which comes through any editor or mail program unchanged.
  const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = JSON.stringify(content, null, 1).replace(/[^\n -~]/g, escaped);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text, "\n"], { type: "application/json" }));
  link.download = `ratings-${id.slice(0, 8)}-${revision}.json`;
  link.click();
  element("status").textContent =
    `Send back ${link.download}, from your downloads. It holds ${rated.length} of ${ids.length} ratings.`;
}

element("welcome").onsubmit = (event) => {
  event.preventDefault();
  begin(element("name").value.trim());
};
for (const button of element("scale").children) {
  // The second click of a double click would rate the next question unseen, as would a held key.
  button.onclick = (event) => event.detail < 2 && rate(Number(button.value));
}
element("back").onclick = () => show(position - 1);
element("next").onclick = () => show(position + 1);
element("save").onclick = save;
element("leave").onclick = welcome;
element("pause").onclick = () => {
  paused = !paused;
  element("pause").textContent = paused ? "Play" : "Pause";
};

const KEYS = { arrowleft: "back", arrowright: "next", p: "pause", s: "save" };
document.onkeydown = (event) => {
  if (!raterKey || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const button = /^[1-5]$/.test(key) ? element("scale").children[key - 1] : element(KEYS[key]);
  if (button || (event.repeat && key === "enter")) event.preventDefault();
  if (!event.repeat) button?.click();
};

setInterval(() => raterKey && !paused && showFrame(frame + 1), FRAME_MILLISECONDS);

const returning = recall(`name on ${HEADER.page}`);
if (returning) begin(returning);
else welcome();
