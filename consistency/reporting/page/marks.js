"use strict";
// Text, with what stands out in it. Users' and models' text only ever becomes text nodes.
const EXCERPT = 420;

// It keeps the length of a text, so that a match's place holds in the original too.
const fold = (text) => text.replace(/[İIı]/g, "i").toLowerCase();
const textOf = (reply) => reply.pieces.map(([text]) => text).join("");
const sentencesOf = (text) => [...text.matchAll(/\S[^\n]*?(?:[.!?。](?=\s|$)|(?=\n|$))/g)];

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

// Markdown and punctuation may lie between a phrase's words.
function phraseOf(text) {
  const words = fold(text).match(/[\p{L}\p{N}]+/gu);
  return words && new RegExp(words.join("[^\\p{L}\\p{N}]+"), "gu");
}

// A pattern for each word that was typed, and for each phrase in quotation marks.
function termsOf(typed) {
  const parts = [...typed.matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)];
  const literal = (word) => new RegExp(fold(word).replace(/[^\p{L}\p{N}]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`), "gu");
  return parts.map(([whole, phrase]) => (phrase === undefined ? literal(whole) : phraseOf(phrase))).filter(Boolean);
}

// Each stretch of a reply that stands out is [start, end, class].
function matchesIn(text, terms, kind = "match") {
  const folded = terms.length ? fold(text) : "";
  return terms.flatMap((term) => [...folded.matchAll(term)].map((found) => [found.index, found.index + found[0].length, kind]));
}

function marksIn(reply, finding) {
  const spans = [];
  let at = 0;
  for (const [text, reasons] of reply.pieces) {
    if (finding ? reasons.includes(finding) : reasons.length) spans.push([at, at + text.length, ""]);
    at += text.length;
  }
  return spans;
}

function sentencesNotIn(text, other) {
  const known = new Set(sentencesOf(other).map(([sentence]) => sentence));
  const own = sentencesOf(text).filter(([sentence]) => !known.has(sentence));
  return own.map((found) => [found.index, found.index + found[0].length, ""]);
}

const focusOf = (spans) => (spans.find((span) => span[2] === "match") ?? spans[0])?.[0];

// With `isExcerpt`, only the part round `focus` is drawn.
function drawText(text, spans, isExcerpt, focus = focusOf(spans) ?? 0) {
  const start = isExcerpt && text.length > EXCERPT ? Math.max(0, Math.min(focus, text.length - EXCERPT / 2) - EXCERPT / 6) : 0;
  const end = isExcerpt ? Math.min(text.length, start + EXCERPT) : text.length;
  const inside = spans.flatMap(([left, right]) => [left, right]).filter((at) => start < at && at < end);
  const cuts = [...new Set([start, ...inside, end])].sort((one, other) => one - other);
  const nodes = cuts.slice(1).map((right, at) => {
    const covering = spans.findLast(([left, to]) => left <= cuts[at] && cuts[at] < to);
    const part = text.slice(cuts[at], right);
    return covering ? element("mark", { className: covering[2] }, part) : part;
  });
  return [start && "… ", ...nodes, end < text.length && " …"];
}
