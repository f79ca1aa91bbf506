// The search page. lib/run/book/search.py writes the index that it reads.
"use strict";

function showSearch(pages) {
  const WEIGHTS = { prose: 100, table: 10, code: 1 };
  const EXCERPT = 220; // characters

  // A word is found at the start of a word, with or without its plural s. A number is found
  // whole, though a decimal may go on: 0.68 finds 0.683, but not 10.68.
  function pattern(term) {
    const stem = term.length > 3 ? term.replace(/(ies|s|y)$/i, "") : term;
    const text = stem.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/[-−]/g, "[-−–]");
    if (/^[-−]?[\d,]+$/.test(term)) {
      const grouped = text.replace(/,/g, "").replace(/\B(?=(\d{3})+$)/g, ",?");
      return `(?<![\\w.]|\\d,)${grouped}(?![.,]?\\d)`;
    }
    if (/^\d/.test(term)) return `(?<![\\w.])${text}`;
    if (!/^[a-z]/i.test(term)) return text; // Chinese has no spaces between words
    return `(?<![a-z])${text}${term.length > 2 ? "[a-z]*" : "(?![a-z])"}`;
  }

  const query = (new URLSearchParams(location.search).get("q") ?? "").trim();
  const terms = query
    .split(/\s+/)
    .map((term) => term.replace(/^["“(]+|["”),.?]+$/g, ""))
    .filter(Boolean);
  for (const field of document.querySelectorAll("input[name=q]")) field.value = query;
  if (!terms.length) return;
  const patterns = terms.map((term) => new RegExp(pattern(term), "iu"));
  const anyTerm = new RegExp(`(${terms.map(pattern).join("|")})`, "iu");
  const termsIn = (text) => patterns.filter((term) => term.test(text)).length;

  function matchIn(passage) {
    if (termsIn(passage.lines.join("\n")) < terms.length) return [];
    const lines = passage.lines.filter((line) => anyTerm.test(line));
    const whole = lines.filter((line) => termsIn(line) === terms.length);
    const line = whole.find((text) => text !== passage.heading) ?? lines[0];
    const inHeading = termsIn(passage.heading) === terms.length;
    const exact = whole.some((text) => ` ${text} `.includes(` ${query} `));
    // Under 10, so that the kind of passage decides first.
    const strength = 1 + Math.min(whole.length, 3) + 2 * exact + 3 * inHeading;
    return [{ ...passage, line, whole, score: WEIGHTS[passage.kind] * strength }];
  }

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children); // as text, never as markup
    return made;
  }

  function excerpt(line) {
    const start = line.length > EXCERPT ? line.lastIndexOf(" ", line.search(anyTerm) - 60) + 1 : 0;
    const cut = line.slice(start, start + EXCERPT);
    const text = (start ? "…" : "") + cut + (start + EXCERPT < line.length ? "…" : "");
    return text.split(anyTerm).map((part, odd) => (odd % 2 ? element("mark", part) : part));
  }

  function link(page, match, text) {
    // book.js filters a paged table by `rows`, or the row might be on a later page.
    const filter = match.kind === "table" && match.whole.length;
    const rows = filter ? `?rows=${encodeURIComponent(terms.join(" "))}` : "";
    return Object.assign(element("a", text), { href: `${page}.html${rows}#${match.anchor}` });
  }

  const found = pages
    .map((page) => {
      const matches = page.passages.flatMap(matchIn).sort((a, b) => b.score - a.score);
      const inTitle = termsIn(page.title) === terms.length;
      return { ...page, matches, score: matches[0]?.score + matches.length / 100 + 1000 * inTitle };
    })
    .filter((page) => page.matches.length)
    .sort((a, b) => b.score - a.score);

  const count = found.length === 1 ? "1 page has" : `${found.length || "No"} pages have`;
  document.getElementById("search-status").textContent = `${count} “${query}”.`;
  for (const { page, title, matches } of found) {
    const item = element("li", link(page, matches[0], title));
    item.dataset.kind = matches[0].kind;
    for (const match of matches.slice(0, 2)) {
      const line = match.line.replace(/^(Figure|Table) \d+\.\d+\.? /, "");
      const text = element(match.kind === "code" ? "code" : "span", ...excerpt(line));
      item.append(element("p", link(page, match, match.heading), ": ", text));
    }
    document.getElementById("search-results").append(item);
  }
}
