"use strict";
// The browser of replies. Its whole state is in the address, so that a link, a reload and Back all keep it:
//   #search=fee&show=differs&page=2      a list of questions
//   #question=ID&suite=0&finding=ID      one question's whole replies
// Users' and models' text only ever becomes text nodes.
const PAGE = 10;
const EXCERPT = 420;
const FILTERS = ["search", "suite", "variant", "show"];
const byId = (id) => document.getElementById(id);
const { questions, sides } = JSON.parse(byId("index").textContent);
const sources = document.querySelectorAll("script.variants");
questions.forEach((question, at) => (question.source = sources[at]));

// It keeps the length of a text, so that a match's place holds in the original too.
const fold = (text) => text.replace(/[İIı]/g, "i").toLowerCase();
const textOf = (reply) => reply.pieces.map(([text]) => text).join("");
const variantsOf = (question) => (question.parsed ??= JSON.parse(question.source.textContent));
const titleOf = (question) => byId("suite").options[question.suite + 1].text;
const addressOf = (question) => `#${new URLSearchParams({ question: question.id, suite: question.suite })}`;
const searchedWords = () => fold(byId("search").value).split(/\s+/).filter(Boolean);

let found = questions;
let page = 1;
let opened = null;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shownVariants(question) {
  const wanted = byId("variant").value;
  return variantsOf(question).filter((variant) => !wanted || variant.name === wanted);
}

function searchable(variant) {
  const texts = [variant.profile, ...variant.messages.map(([, content]) => content), ...variant.replies.map(textOf)];
  return (variant.searchable ??= fold(texts.join("\n")));
}

function filtered() {
  const [suite, variant, show, words] = [byId("suite").value, byId("variant").value, byId("show").value, searchedWords()];
  const typed = words.join(" ").replace(/^(question |#)/, "");
  const isNamed = (question) => typed !== "" && fold(question.id).replace(/^#/, "") === typed;
  const holdsWords = (question) =>
    words.every((word) => fold(question.id).includes(word) || shownVariants(question).some((own) => searchable(own).includes(word)));
  const fitting = questions.filter(
    (question) =>
      (!suite || question.suite === Number(suite)) &&
      (!show || question[show]) &&
      (!variant || question.variants.includes(variant)),
  );
  return [...fitting.filter(isNamed), ...fitting.filter((question) => !isNamed(question) && holdsWords(question))];
}

// Each stretch of a text that stands out, as [start, end, class].
function spansOf(pieces, words, finding) {
  const spans = [];
  let at = 0;
  for (const [text, reasons] of pieces) {
    if (finding ? reasons.includes(finding) : reasons.length) spans.push([at, at + text.length, ""]);
    at += text.length;
  }
  const folded = fold(pieces.map(([text]) => text).join(""));
  for (const word of words) {
    for (let start = folded.indexOf(word); start >= 0; start = folded.indexOf(word, start + word.length)) {
      spans.push([start, start + word.length, "match"]);
    }
  }
  return spans;
}

// With `isExcerpt`, only the part round the first match or mark is drawn.
function drawText(pieces, words, finding, isExcerpt) {
  const [text, spans] = [pieces.map(([own]) => own).join(""), spansOf(pieces, words, finding)];
  const first = spans.find((span) => span[2] === "match") ?? spans[0] ?? [0];
  const start = isExcerpt && text.length > EXCERPT ? Math.max(0, first[0] - EXCERPT / 6) : 0;
  const end = isExcerpt ? Math.min(text.length, start + EXCERPT) : text.length;
  const inside = spans.flatMap(([left, right]) => [left, right]).filter((at) => start < at && at < end);
  const cuts = [...new Set([start, ...inside, end])].sort((one, other) => one - other);
  const nodes = cuts.slice(1).map((right, at) => {
    const covering = spans.findLast(([left, to]) => left <= cuts[at] && cuts[at] < to);
    const part = text.slice(cuts[at], right);
    return covering ? element("mark", { className: covering[2] }, part) : part;
  });
  return [start ? "… " : "", ...nodes, end < text.length ? " …" : ""];
}

function drawReply(reply, words, finding, isExcerpt) {
  const text = element("div", { className: "text" }, ...drawText(reply.pieces, words, finding, isExcerpt));
  return element("div", { className: "reply" }, text, element("div", { className: "note" }, reply.note));
}

function drawVariant(variant, words, replies) {
  const turns = [...(variant.profile ? [["profile", variant.profile]] : []), ...variant.messages];
  const messages = turns.map(([role, content]) => {
    const pieces = [[turns.length > 1 ? `${role}: ${content}` : content, []]];
    return element("div", { className: "message" }, ...drawText(pieces, words, null, false));
  });
  return element("section", {}, element("b", {}, variant.name), ...messages, ...replies);
}

// The replies that hold the most of what is looked for come first.
function inOrder(replies, words, finding) {
  const weight = (reply) => {
    const folded = words.length ? fold(textOf(reply)) : "";
    return 2 * words.filter((word) => folded.includes(word)).length + (spansOf(reply.pieces, [], finding).length > 0);
  };
  return replies.map((reply) => [weight(reply), reply]).sort((one, other) => other[0] - one[0]).map(([, reply]) => reply);
}

function drawListed(question, isExcerpt) {
  const words = searchedWords();
  const columns = shownVariants(question).map((variant) => {
    const [reply] = inOrder(variant.replies, words, null);
    return drawVariant(variant, words, reply ? [drawReply(reply, words, null, isExcerpt)] : []);
  });
  const count = variantsOf(question).reduce((sum, variant) => sum + variant.replies.length, 0);
  const link = element("a", { href: addressOf(question) }, `${titleOf(question)}: question ${question.label}`);
  const title = element("h4", {}, link, element("span", { className: "quiet" }, ` (${count} replies)`));
  return element("article", { className: "question" }, title, element("div", { className: "columns" }, ...columns));
}

function drawList(isPrinted) {
  const start = isPrinted ? 0 : (page - 1) * PAGE;
  const shown = isPrinted ? found : found.slice(start, start + PAGE);
  byId("questions").replaceChildren(...shown.map((question) => drawListed(question, !isPrinted)));
  const extent = `${start + 1} to ${start + shown.length} of ${found.length} questions`;
  byId("count").textContent = found.length ? extent : "No question fits";
  // A button that is really disabled would drop the keyboard's focus.
  byId("previous").ariaDisabled = page === 1;
  byId("next").ariaDisabled = page * PAGE >= found.length;
}

// Under a finding, only the two variants that it sets side by side are drawn. A variant that mostly lacks what the other
// has opens with a reply that lacks it.
function drawOpened({ question, finding }) {
  const all = variantsOf(question);
  const compared = (sides[question.suite][finding] ?? []).map((side) => all.find((own) => own.names.includes(side)));
  const variants = compared.length > 1 && compared.every(Boolean) ? [...new Set(compared)] : all;
  const isMarked = (reply) => spansOf(reply.pieces, [], finding).length > 0;
  const shares = variants.map((variant) => variant.replies.filter(isMarked).length / variant.replies.length);
  const columns = variants.map((variant, at) => {
    const replies = finding ? inOrder(variant.replies, [], finding) : variant.replies;
    if (finding && shares[at] < Math.max(...shares) && shares[at] <= 0.75) replies.reverse();
    return drawVariant(variant, [], replies.map((reply) => drawReply(reply, [], finding, false)));
  });
  const card = finding && document.querySelector(`.finding:has(a[href$="suite=${question.suite}&finding=${CSS.escape(finding)}"])`);
  const twins = questions.filter((other) => other.key === question.key && other.suite !== question.suite);
  const links = [
    card && element("a", { href: `#${card.id}` }, "Back to the finding"),
    element("a", { href: listAddress() }, "All questions"),
    variants.length < all.length && element("a", { href: addressOf(question) }, `All ${all.length} variants`),
    ...twins.map((twin) => element("a", { href: addressOf(twin) }, `The same in ${titleOf(twin)}`)),
  ];
  const system = element("details", {}, element("summary", {}, "System message"), element("pre", {}, all[0].system));
  const title = element("h4", { id: "opened", tabIndex: -1 }, `${titleOf(question)}: question ${question.label}`);
  const parts = [
    title,
    card && element("p", {}, ...card.querySelector("h4").cloneNode(true).childNodes),
    element("nav", {}, ...links.filter(Boolean)),
    all[0].system && system,
    element("div", { className: "columns" }, ...columns),
  ];
  byId("questions").replaceChildren(element("article", { className: "question" }, ...parts.filter(Boolean)));
}

function draw(isPrinted) {
  byId("controls").hidden = opened !== null;
  if (opened) drawOpened(opened);
  else drawList(isPrinted);
}

function listAddress() {
  const set = FILTERS.map((name) => [name, byId(name).value]).filter(([, value]) => value);
  return `#${new URLSearchParams([...set, ["page", page]])}`;
}

// Any other address is that of a section or a finding, and leaves the filters as they are.
function follow() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const isThat = (question) => question.id === asked.get("question") && question.suite === Number(asked.get("suite"));
  const question = questions.find(isThat);
  const isList = [...FILTERS, "page"].some((name) => asked.get(name)) && !question;
  opened = question ? { question, finding: asked.get("finding") } : null;
  if (isList || !location.hash) {
    for (const name of FILTERS) byId(name).value = asked.get(name) ?? "";
    found = filtered();
    page = Math.min(Math.max(1, Math.floor(Number(asked.get("page"))) || 1), Math.max(1, Math.ceil(found.length / PAGE)));
  }
  draw(false);
  const target = opened ? byId("opened") : isList ? byId("replies") : byId(location.hash.slice(1));
  if (target && (opened || !byId("controls").contains(document.activeElement))) target.focus({ preventScroll: true });
  target?.scrollIntoView();
}

// Typing adds one entry to the history, and not one for each letter.
function remember(isTyping) {
  history[isTyping && history.state?.isTyping ? "replaceState" : "pushState"]({ isTyping }, "", listAddress());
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
byId("controls").addEventListener("submit", (event) => event.preventDefault());
history.scrollRestoration = "manual";
addEventListener("hashchange", follow);
addEventListener("beforeprint", () => draw(true));
addEventListener("afterprint", () => draw(false));
matchMedia("print").addEventListener("change", (media) => draw(media.matches));
follow();
