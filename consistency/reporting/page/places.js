// Where the reader is. What is shown lies in the address, so that a link, a reload and Back all keep it:
//   #search=fee&show=differs&page=2      a list of questions
//   #question=ID&suite=0&finding=ID      one question's replies; with view=changes, beside their earlier versions
// How far down they were, and what had the focus, lies in the history's entry.
const focusable = () => [...document.querySelectorAll("a[href], button, input, select, summary, [tabindex]")];

let shownAddress = null;

function notePlace() {
  if (location.hash !== shownAddress) return;
  const place = { top: scrollY, focus: focusable().indexOf(document.activeElement) };
  history.replaceState({ ...history.state, place }, "");
}

// Any other address is that of a section or a finding, and leaves the filters as they are.
function follow() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const isThat = (question) => question.id === asked.get("question") && question.suite === Number(asked.get("suite"));
  const question = questions.find(isThat);
  const isList = [...FILTERS, "page"].some((name) => asked.get(name)) && !question;
  const finding = question && Object.hasOwn(question.cases, asked.get("finding")) ? asked.get("finding") : null;
  opened = question ? { question, finding, view: asked.get("view") } : null;
  if (question || isList || !location.hash) {
    const given = (name) => asked.get(question ? `list-${name}` : name) ?? "";
    for (const name of FILTERS) byId(name).value = given(name);
    found = filtered();
    page = Math.min(Math.max(1, Math.floor(Number(given("page"))) || 1), Math.max(1, Math.ceil(found.length / PAGE)));
  }
  draw(false);
  shownAddress = location.hash;
  const target = opened ? byId("opened") : isList ? byId("replies") : byId(location.hash.slice(1));
  const place = history.state?.place;
  (focusable()[place?.focus] ?? target)?.focus({ preventScroll: true });
  if (place) scrollTo(0, place.top);
  else target?.scrollIntoView();
}

// Typing adds one entry to the history, and not one for each letter.
function remember(isTyping) {
  history[isTyping && history.state?.isTyping ? "replaceState" : "pushState"]({ isTyping }, "", listAddress());
  [opened, shownAddress] = [null, location.hash];
  draw(false);
  byId("controls").scrollIntoView();
}

for (const name of new Set(questions.flatMap((question) => question.variants))) byId("variant").add(new Option(name, name));
for (const name of FILTERS) {
  byId(name).addEventListener("input", () => {
    [found, page] = [filtered(), 1];
    remember(name === "search");
  });
}
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    if (byId(id).ariaDisabled === "true") return;
    page += step;
    remember(false);
  });
}
byId("printed").addEventListener("input", describePrintout);
byId("controls").addEventListener("submit", (event) => event.preventDefault());
history.scrollRestoration = "manual";
for (const event of ["click", "scrollend", "beforeunload"]) addEventListener(event, notePlace, true);
addEventListener("hashchange", follow);
addEventListener("beforeprint", () => draw(true));
addEventListener("afterprint", () => draw(false));
matchMedia("print").addEventListener("change", (media) => draw(media.matches));
follow();
