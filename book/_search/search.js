// The search page. MiniSearch indexes and ranks the passages that lib/run/book/search.py wrote.
"use strict";

function showSearch(pages) {
  const WEIGHTS = { prose: 1, table: 0.5, code: 0.05 };
  // A whole number, a character of a script without spaces, or a word.
  const WORD = /(\d+(?:,\d{3})*(?:\.\d+)*|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|\p{L}[\p{L}\p{M}\d]*)/gu;
  const IGNORED = new Set([...STOP_WORDS, "how", "what", "why", "which", "do", "does", "i", "my"]);

  const stemmer = new Stemmer();
  const stems = new Map([["fig", "figur"]]);
  function stem(word) {
    if (!stems.has(word)) {
      const plain = word.normalize("NFD").replace(/[\u0300-\u036f,]/g, "").toLowerCase();
      stems.set(word, IGNORED.has(plain) ? null : stemmer.stemWord(plain));
    }
    return stems.get(word);
  }

  const query = (new URLSearchParams(location.search).get("q") ?? "").trim();
  for (const field of document.querySelectorAll("input[name=q]")) field.value = query;
  if (!query) return;

  const passages = pages.flatMap((page) => page.passages.map((passage) => ({ ...page, ...passage })));
  const index = new MiniSearch({
    fields: ["title", "heading", "anchor", "lines"], // an exhibit's anchor is the paper's name for it
    tokenize: (text) => text.match(WORD) ?? [],
    processTerm: stem,
    stringifyField: (value) => [value].flat().join(" "),
    searchOptions: {
      boost: { heading: 2, anchor: 2 },
      // A solution's numbers are a variant's, and must not stand before the results.
      boostDocument: (id) => WEIGHTS[passages[id].anchor === "exercises" ? "code" : passages[id].kind],
      prefix: (term) => (/^\d/.test(term) ? term.includes(".") : term.length > 3),
    },
  });
  index.addAll(passages.map((passage, id) => ({ ...passage, id })));
  const whole = index.search(query, { combineWith: "AND" });
  const misspelt = (term) => /^\D{5}/.test(term) && 0.2;
  const hits = whole.length ? whole : index.search(query, { fuzzy: misspelt });

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children); // as text, never as markup
    return made;
  }

  // The best line of a passage. It is never cut, since its end may qualify its start.
  function excerpt({ id, terms }) {
    const { page, anchor, heading, kind, lines } = passages[id];
    const sought = (word) => terms.includes(stem(word));
    const wordsIn = (line) => (line.match(WORD) ?? []).filter(sought);
    const inHeading = wordsIn(heading).map(stem); // shown anyway
    const strength = (line) => new Set(wordsIn(line).map(stem).filter((it) => !inHeading.includes(it))).size;
    const [line = heading] = lines.filter((text) => text !== heading).sort((a, b) => strength(b) - strength(a));
    // book.js filters a paged table by `rows`, or the row might be on a later page.
    const rows = kind === "table" ? `?rows=${encodeURIComponent(wordsIn(line).join(" "))}` : "";
    const link = Object.assign(element("a", heading), { href: `${page}.html${rows}#${anchor}` });
    const parts = line.replace(/^(Figure|Table) \d+\.\d+\.? /, "").split(WORD);
    const marked = parts.map((part, odd) => (odd % 2 && sought(part) ? element("mark", part) : part));
    return element("p", link, ": ", element(kind === "code" ? "code" : "span", ...marked));
  }

  const byPage = new Map();
  for (const hit of hits) {
    const { page } = passages[hit.id];
    byPage.set(page, [...(byPage.get(page) ?? []), hit]);
  }
  const count = byPage.size === 1 ? "1 page has" : `${byPage.size || "No"} pages have`;
  const nearly = hits.length && !whole.length ? " something like" : "";
  document.getElementById("search-status").textContent = `${count}${nearly} “${query}”.`;
  for (const found of byPage.values()) {
    const { title, label, kind } = passages[found[0].id];
    const alike = found.filter(({ id }) => kind === "code" || passages[id].kind !== "code");
    const excerpts = alike.slice(0, 2).map(excerpt);
    const link = Object.assign(element("a", title), { href: excerpts[0].firstChild.href });
    const item = element("li", link, element("small", label ?? ""), ...excerpts);
    item.dataset.kind = kind;
    document.getElementById("search-results").append(item);
  }
}
