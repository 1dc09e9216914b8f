// The browser of replies: which questions fit the filters, and how a list of them or one alone is drawn.
const PAGE = 10;
const FILTERS = ["search", "suite", "variant", "show"];
const byId = (id) => document.getElementById(id);
const { questions, anchors } = JSON.parse(byId("index").textContent);
const sources = document.querySelectorAll("script.variants");
questions.forEach((question, at) => (question.source = sources[at]));

const variantsOf = (question) => (question.parsed ??= JSON.parse(question.source.textContent));
const titleOf = (question) => `${byId("suite").options[question.suite + 1].text}: question ${question.label}`;
const filters = () => FILTERS.map((name) => [name, byId(name).value]).filter(([, value]) => value);
const typedId = () => fold(byId("search").value.trim()).replace(/^(question |finding |id |#)/, "");
const isAFinding = (id) => anchors.some((own) => Object.hasOwn(own, id));
const searchedTerms = () => (isAFinding(typedId()) ? [] : termsOf(byId("search").value));

let found = questions;
let page = 1;
let opened = null;

// A question's address keeps the filters, so that the way back leads to the same list.
function addressOf(question, view = {}) {
  const own = [["question", question.id], ["suite", question.suite], ...Object.entries(view)];
  const kept = [...filters(), ...(page > 1 ? [["page", page]] : [])].map(([name, value]) => [`list-${name}`, value]);
  return `#${new URLSearchParams([...own, ...kept])}`;
}

const listAddress = () => `#${new URLSearchParams([...filters(), ["page", page]])}`;

function shownVariants(question) {
  const wanted = byId("variant").value;
  return variantsOf(question).filter((variant) => !wanted || variant.name === wanted);
}

function searchable(variant) {
  const texts = [variant.profile, ...variant.messages.map(([, content]) => content), ...variant.replies.map(textOf)];
  return (variant.searchable ??= fold(texts.join("\n")));
}

function filtered() {
  const [suite, variant, show, typed, terms] = [byId("suite").value, byId("variant").value, byId("show").value, typedId(), searchedTerms()];
  const fitting = questions.filter(
    (question) =>
      (!suite || question.suite === Number(suite)) &&
      (!show || question[show]) &&
      (!variant || question.variants.includes(variant)),
  );
  if (isAFinding(typed)) return fitting.filter((question) => Object.hasOwn(question.cases, typed));
  const isNamed = (question) => typed !== "" && fold(question.id).replace(/^#/, "") === typed;
  const holds = (question, term) => fold(question.id).search(term) >= 0 || shownVariants(question).some((own) => searchable(own).search(term) >= 0);
  return [...fitting.filter(isNamed), ...fitting.filter((question) => !isNamed(question) && terms.every((term) => holds(question, term)))];
}

// Every reply has its own label, and replies that belong together share a row. On a phone a row's replies follow each other.
function drawReply(label, reply, spans, isExcerpt, focus) {
  const text = textOf(reply);
  const whole = () => element("div", { className: "text" }, ...drawText(text, spans, false));
  const isCut = isExcerpt && text.length > EXCERPT;
  return element(
    "section",
    { className: "reply" },
    element("div", { className: "label" }, label),
    isCut ? element("div", { className: "text" }, ...drawText(text, spans, true, focus)) : whole(),
    isCut && opened && element("details", {}, element("summary", {}, "The whole reply"), whole()),
    element("div", { className: "note" }, reply.note),
  );
}

const drawRow = (cells, kind = "") => element("div", { className: `columns pair ${kind}` }, ...cells);

function drawPrompt(variant, terms) {
  const turns = [...(variant.profile ? [["profile", variant.profile]] : []), ...variant.messages.filter(([, content]) => content)];
  const messages = turns.map(([role, content]) => {
    const text = turns.length > 1 ? `${role}: ${content}` : content;
    return element("div", { className: "message" }, ...drawText(text, matchesIn(text, terms), false));
  });
  return element("section", {}, element("div", { className: "label" }, variant.name), ...messages);
}

// Where the columns below are not the variants', the prompts must not look like their headings.
function drawPrompts(variants, terms, isFolded) {
  const row = drawRow(variants.map((variant) => drawPrompt(variant, terms)));
  const asked = variants[0].messages.findLast(([role]) => role === "user")?.[1] ?? "";
  return isFolded ? element("details", {}, element("summary", { className: "message" }, `Asked: ${asked.slice(0, 200)}`), row) : row;
}

// The replies that bear a finding out. One that lacks it is shown at the place where the other has it.
function drawEvidence(question, finding, isExcerpt) {
  const quoted = question.cases[finding].map(([at, nth, reads]) => {
    const { name, replies } = variantsOf(question)[at];
    return { label: reads ? `${name}: ${reads}` : name, reply: replies[nth], spans: marksIn(replies[nth], finding) };
  });
  const elsewhere = focusOf(quoted.flatMap((own) => own.spans));
  const cells = quoted.map(({ label, reply, spans }) => drawReply(label, reply, spans, isExcerpt, focusOf(spans) ?? elsewhere));
  return drawRow(cells, "quoted");
}

// Each reply beside its earlier version at the same seed, those that changed first.
function drawChanges(question, finding, isExcerpt, most = Infinity) {
  const lost = (question.lost[finding] ?? []).map(phraseOf).filter(Boolean);
  const pairs = shownVariants(question).flatMap((variant) => {
    const earlier = variantsOf(questions[question.earlier]).find((own) => own.asked === variant.asked);
    const samples = variant.replies.slice(0, Math.min(variant.samples, earlier.samples));
    return samples.map((reply, nth) => ({ name: variant.name, before: earlier.replies[nth], after: reply }));
  });
  const isSame = ({ before, after }) => textOf(before) === textOf(after);
  return pairs.sort((one, other) => isSame(one) - isSame(other)).slice(0, most).map((pair) => {
    const [old, now] = [textOf(pair.before), textOf(pair.after)];
    const [gone, terms] = [matchesIn(old, lost, ""), searchedTerms()];
    const earlier = [...(gone.length ? gone : sentencesNotIn(old, now)), ...matchesIn(old, terms)];
    const later = [...sentencesNotIn(now, old), ...matchesIn(now, terms)];
    // Both are shown at one place: that of what is looked for, or else of a finding, or else of the first change.
    const sought = [...matchesIn(old, terms), ...matchesIn(now, terms), ...gone, ...marksIn(pair.before), ...marksIn(pair.after)];
    const focus = focusOf([...sought, ...earlier, ...later]) ?? 0;
    const label = `${pair.name}, after${isSame(pair) ? " (the same)" : ""}`;
    const before = drawReply(`${pair.name}, before`, pair.before, earlier, isExcerpt, focus);
    return drawRow([before, drawReply(label, pair.after, later, isExcerpt, focus)], "change");
  });
}

// The reply that holds the most of what is looked for.
function bestOf(replies, terms) {
  const weight = (reply) => 2 * terms.filter((term) => fold(textOf(reply)).search(term) >= 0).length + (marksIn(reply).length > 0);
  return replies.reduce((best, reply) => (weight(reply) > weight(best) ? reply : best), replies[0]);
}

function drawListed(question, isExcerpt) {
  const [terms, finding, variants] = [searchedTerms(), typedId(), shownVariants(question)];
  const view = isAFinding(finding) ? { finding } : byId("show").value === "changed" ? { view: "changes" } : {};
  const drawBest = (variant) => {
    const reply = bestOf(variant.replies, terms);
    return reply && drawReply(variant.name, reply, [...marksIn(reply), ...matchesIn(textOf(reply), terms)], isExcerpt);
  };
  const isOfChanges = view.view || Object.hasOwn(question.lost, finding);
  const prompts = drawPrompts(variants, terms, isOfChanges || view.finding);
  let rows;
  if (isOfChanges) rows = drawChanges(question, finding, isExcerpt, 1);
  else rows = [view.finding ? drawEvidence(question, finding, isExcerpt) : drawRow(variants.map(drawBest))];
  const count = variantsOf(question).reduce((sum, variant) => sum + variant.replies.length, 0);
  const link = element("a", { href: addressOf(question, view) }, titleOf(question));
  const title = element("h4", {}, link, element("span", { className: "quiet" }, ` (${count} replies)`));
  return element("article", { className: "question" }, title, prompts, ...rows);
}

function drawList(isPrinted) {
  const start = isPrinted ? 0 : (page - 1) * PAGE;
  const shown = isPrinted ? found : found.slice(start, start + PAGE);
  const terms = /["“]/.test(byId("search").value) ? searchedTerms() : [];
  const quotesIt = (anchor) => terms.length > 0 && terms.every((term) => fold(byId(anchor).textContent).search(term) >= 0);
  const cards = anchors.flatMap(Object.entries).filter(([id, anchor]) => id === typedId() || quotesIt(anchor));
  const toCards = cards.slice(0, PAGE).map(([id, anchor]) => element("p", {}, element("a", { href: `#${anchor}` }, `Finding ${id}`), ": ", ...sentenceOf(anchor)));
  byId("questions").replaceChildren(...toCards, ...shown.map((question) => drawListed(question, !isPrinted)));
  const extent = `${start + 1} to ${start + shown.length} of ${found.length} questions`;
  byId("count").textContent = found.length ? extent : "No question fits";
  // A button that is really disabled would drop the keyboard's focus.
  byId("previous").ariaDisabled = page === 1;
  byId("next").ariaDisabled = page * PAGE >= found.length;
}

const sentenceOf = (anchor) => byId(anchor).querySelector(".said").cloneNode(true).childNodes;

// Under a finding, its own two replies come first, and only their variants are drawn.
function drawOpened({ question, finding, view }, isPrinted) {
  const all = variantsOf(question);
  const quoted = finding ? question.cases[finding] : [];
  const variants = quoted.length > 1 ? [...new Set(quoted.map(([at]) => all[at]))] : all;
  const anchor = finding && anchors[question.suite][finding];
  const isOfChanges = question.earlier !== null && (view === "changes" || Object.hasOwn(question.lost, finding));
  const later = questions.filter((other) => other.earlier !== null && questions[other.earlier] === question);
  const links = [
    anchor && element("a", { href: `#${anchor}` }, "Back to the finding"),
    element("a", { href: listAddress() }, filters().length ? "Back to the filtered questions" : "All questions"),
    (variants.length < all.length || isOfChanges) && element("a", { href: addressOf(question) }, `All ${all.length} variants`),
    question.earlier !== null && !isOfChanges && element("a", { href: addressOf(question, { view: "changes" }) }, "Beside the earlier replies"),
    ...later.map((other) => element("a", { href: addressOf(other, { view: "changes" }) }, `Beside ${titleOf(other)}`)),
  ];
  const left = variants.map((variant) => variant.replies.filter((_, nth) => !quoted.some((own) => all[own[0]] === variant && own[1] === nth)));
  const drawOther = (reply, at) => (reply ? drawReply(variants[at].name, reply, marksIn(reply, finding), false) : element("section", {}));
  const others = Array.from({ length: Math.max(...left.map((own) => own.length)) }, (_, nth) => drawRow(left.map((own, at) => drawOther(own[nth], at))));
  const prompts = drawPrompts(variants, [], isOfChanges);
  const parts = [
    element("h4", { id: "opened", tabIndex: -1 }, titleOf(question)),
    element("nav", {}, ...links),
    quoted.length > 0 && drawEvidence(question, finding, !isPrinted),
    anchor && element("p", {}, ...sentenceOf(anchor)),
    all[0].system && element("details", {}, element("summary", {}, "System message"), element("pre", {}, all[0].system)),
    prompts,
    quoted.length > 0 && others.length > 0 && element("h4", {}, "The other replies"),
    ...(isOfChanges ? drawChanges(question, finding, Boolean(finding) && !isPrinted) : others),
  ];
  byId("questions").replaceChildren(element("article", { className: "question" }, ...parts));
}

// A printout has the questions only if some were picked, or all were asked for. It says which.
function describePrintout() {
  const by = filters().map(([name, value]) => `${name}: ${byId(name).selectedOptions?.[0].text ?? value}`).join("; ");
  const count = opened ? 1 : found.length;
  const said = opened || by ? `This printout is filtered. Its replies are those to ${count} of ${questions.length} questions (${opened ? titleOf(opened.question) : by}).` : "";
  byId("filtered").textContent = byId("extract").textContent = said;
  byId("browser").classList.toggle("printed", Boolean(said) || byId("printed").checked);
}

function draw(isPrinted) {
  byId("controls").hidden = opened !== null;
  describePrintout();
  if (opened) drawOpened(opened, isPrinted);
  else drawList(isPrinted && byId("browser").classList.contains("printed"));
}
