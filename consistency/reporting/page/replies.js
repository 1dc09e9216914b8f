"use strict";
// Users' and models' text only ever becomes text nodes.
const PAGE = 10;
const byId = (id) => document.getElementById(id);
const groups = JSON.parse(byId("data").textContent);
const fold = (text) => text.replace(/[İIı]/g, "i").toLowerCase();
let found = groups;
let start = 0;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function shownVariants(group) {
  const wanted = byId("variant").value;
  return group.variants.filter((variant) => !wanted || variant.name === wanted);
}

function holds(variant, words) {
  variant.text ??= fold(
    [
      ...variant.messages.map(([, content]) => content),
      ...variant.replies.map((reply) => reply.pieces.map(([text]) => text).join("")),
    ].join("\n"),
  );
  return variant.text.includes(words);
}

function drawVariant(variant) {
  const messages = variant.messages.map(([role, content]) =>
    element("div", "message", variant.messages.length > 1 ? `${role}: ${content}` : content),
  );
  const replies = variant.replies.map((reply) => {
    const pieces = reply.pieces.map(([text, marked]) => (marked ? element("mark", "", text) : text));
    return element("div", "reply", element("div", "text", ...pieces), element("div", "note", reply.note));
  });
  return element("section", "", element("b", "", variant.name), ...messages, ...replies);
}

function drawGroup(group) {
  const title = element("h4", "", `${byId("suite").options[group.suite + 1].text}: group ${group.id}`);
  return element("article", "", title, element("div", "columns", ...shownVariants(group).map(drawVariant)));
}

function turnTo(first) {
  start = first;
  const end = Math.min(start + PAGE, found.length);
  byId("groups").replaceChildren(...found.slice(start, end).map(drawGroup));
  byId("count").textContent = found.length ? `${start + 1} to ${end} of ${found.length} groups` : "No group fits";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === found.length;
}

function filter() {
  const [suite, kind, words] = [byId("suite").value, byId("kind").value, fold(byId("search").value.trim())];
  found = groups.filter(
    (group) =>
      (!suite || group.suite === Number(suite)) &&
      (!kind || group[kind]) &&
      shownVariants(group).some((variant) => !words || fold(group.id) === words || holds(variant, words)),
  );
  turnTo(0);
}

for (const name of new Set(groups.flatMap((group) => group.variants.map((variant) => variant.name)))) {
  byId("variant").add(new Option(name, name));
}
for (const id of ["search", "suite", "variant", "kind"]) byId(id).addEventListener("input", filter);
for (const [id, step] of [["previous", -PAGE], ["next", PAGE]]) {
  byId(id).addEventListener("click", () => {
    turnTo(start + step);
    byId("replies").scrollIntoView();
  });
}
filter();
