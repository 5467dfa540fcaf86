// The pair browser. Its data is written by report/eval/browser.py. All text goes into text nodes.
(async () => {
  "use strict";
  const PAGE = 20;
  const STATUS = {
    correct: ["✓", "correct", "good"],
    wrong: ["✗", "wrong", "bad"],
    format_error: ["?", "format error", "warn"],
    truncated: ["…", "cut off", "warn"],
    error: ["!", "call failed", ""],
    undecided: ["~", "undecided", ""],
  };
  const $ = (id) => document.getElementById(id);

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children.flat().filter((child) => typeof child === "string" || child instanceof Node));
    return element;
  }

  function button(className, chosen, onClick, ...children) {
    const element = make("button", className, ...children);
    element.type = "button";
    element.setAttribute("aria-pressed", chosen);
    element.addEventListener("click", onClick);
    return element;
  }

  const chunks = $("chunks").children;
  const opened = new Map();
  async function entry(chunk, place) {
    if (!opened.has(chunk)) {
      if (opened.size >= 16) opened.delete(opened.keys().next().value);
      const text = atob(chunks[chunk].textContent);
      const bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
      opened.set(chunk, new Response(stream).json());
    }
    return (await opened.get(chunk))[place];
  }

  const index = await entry(chunks.length - 1, 0);
  const pairs = index.pairs.map(([id, set, ...at]) => ({ id, set, at, calls: index.models.map(() => []) }));
  for (const [pair, model, method, sample, status, cause, ...at] of index.results) {
    pairs[pair].calls[model].push({ order: method, method: index.methods[method], sample, status, cause, at });
  }

  for (const calls of pairs.flatMap((pair) => pair.calls)) calls.sort((a, b) => a.order - b.order || a.sample - b.sample);

  // A pair is right by a method if more than half of its graded samples are, and otherwise wrong. `hit` and
  // `miss` give a call that shows it.
  const isRight = (call) => call.status === "correct";
  const graded = (calls, method) => calls.filter((call) => call.method === method && !["error", "undecided"].includes(call.status));
  const mostlyRight = (own) => 2 * own.filter(isRight).length > own.length;
  const hit = (calls, method, own = graded(calls, method)) => (mostlyRight(own) ? own.find(isRight) : undefined);
  const miss = (calls, method, own = graded(calls, method)) => (mostlyRight(own) ? undefined : own.find((call) => !isRight(call)));
  const has = (...methods) => methods.every((method) => index.methods.includes(method));

  // Each filter gives the call that a pair is listed for, which is the one shown first.
  function outcomeFilters() {
    const anyMiss = (calls) => ["natural", ...index.methods].map((method) => miss(calls, method)).find(Boolean);
    const filters = new Map([["all pairs", (calls) => anyMiss(calls) ?? calls[0]]]);
    if (has("formal", "natural")) {
      filters.set("right on formal, wrong on natural", (calls) => hit(calls, "formal") && miss(calls, "natural"));
      filters.set("wrong on formal, right on natural", (calls) => hit(calls, "natural") && miss(calls, "formal"));
      filters.set("wrong on both", (calls) => miss(calls, "formal") && miss(calls, "natural"));
      filters.set("right on both", (calls) => hit(calls, "formal") && hit(calls, "natural"));
      filters.set("not graded on both", (calls) => !(graded(calls, "formal")[0] && graded(calls, "natural")[0]) && calls[0]);
    }
    for (const method of has("natural") ? index.mitigations : []) {
      filters.set(`wrong on natural, right on ${method}`, (calls) => miss(calls, "natural") && hit(calls, method));
      filters.set(`right on natural, wrong on ${method}`, (calls) => hit(calls, "natural") && miss(calls, method));
    }
    for (const method of index.methods) filters.set(`wrong on ${method}`, (calls) => miss(calls, method));
    for (const [cause, name] of Object.entries(index.causes)) {
      filters.set(name, (calls) => calls.find((call) => call.cause === cause));
    }
    return filters.set("call failed", (calls) => calls.find((call) => call.status === "error"));
  }

  function flipFilters() {
    const flips = ["natural", "formal"].filter((method) => has(method)).flatMap((method) => [
      [`now wrong on ${method}`, (calls, before) => hit(before, method) && miss(calls, method)],
      [`now right on ${method}`, (calls, before) => miss(before, method) && hit(calls, method)],
    ]);
    const any = (calls, before) => flips.map(([, flip]) => flip(calls, before)).find(Boolean);
    return new Map([["all that flipped", any], ...flips]);
  }

  const filters = index.baseline === null ? outcomeFilters() : flipFilters();
  const models = [...index.models.keys()].filter((model) => model !== index.baseline);
  const sets = [...new Set(pairs.map((pair) => pair.set))];
  const options = { model: models.map((model) => index.models[model]), set: ["all sets", ...sets], filter: [...filters.keys()] };
  const state = { rows: [], chosen: 0, turn: 0, touched: false };
  const tabName = (call) => (call.sample ? `${call.method}.${call.sample}` : call.method);

  // `wanted` is the pair to show if it is listed, and `tab` its call.
  function refilter(wanted = state.rows[state.chosen]?.pair, tab = null) {
    const model = models[$("pick-model").selectedIndex];
    const set = sets[$("pick-set").selectedIndex - 1];
    const filter = [...filters.values()][$("pick-filter").selectedIndex];
    const text = $("pick-id").value.trim().toLowerCase();
    state.rows = pairs
      .filter((pair) => (set === undefined || pair.set === set) && pair.id.toLowerCase().includes(text))
      .map((pair) => ({ pair, calls: pair.calls[model], before: pair.calls[index.baseline] }))
      .map((row) => ({ ...row, call: filter(row.calls, row.before) }))
      .filter((row) => row.call);
    const isWanted = (row) => (wanted ? row.pair === wanted : row.call.status === "wrong" && row.call.method === "natural");
    choose(Math.max(0, state.rows.findIndex(isWanted)), tab);
  }

  // The page's address holds what is shown, so that a link reopens it.
  function writeAddress(row, call) {
    const query = new URLSearchParams();
    for (const [name, values] of Object.entries(options)) query.set(name, values[$(`pick-${name}`).selectedIndex]);
    if ($("pick-id").value) query.set("id", $("pick-id").value);
    if (row) {
      query.set("pair", row.pair.id);
      if (pairs.some((pair) => pair !== row.pair && pair.id === row.pair.id)) query.set("of", row.pair.set);
      query.set("tab", tabName(call));
    }
    history.replaceState(null, "", `#${query}`);
  }

  function readAddress() {
    if (!location.hash.includes("=")) return false;
    const query = new URLSearchParams(location.hash.slice(1));
    for (const [name, values] of Object.entries(options)) {
      $(`pick-${name}`).selectedIndex = Math.max(0, values.indexOf(query.get(name)));
    }
    $("pick-id").value = query.get("id") ?? "";
    refilter(pairs.find((pair) => pair.id === query.get("pair") && pair.set === (query.get("of") ?? pair.set)), query.get("tab"));
    $("pairs").scrollIntoView();
    return true;
  }

  function mark({ calls, before }, method) {
    const own = calls.filter((call) => call.method === method);
    const answered = graded(calls, method);
    const right = own.filter(isRight).length;
    const [sign, name, tone] = own.length ? STATUS[own[0].status] : ["·", "not asked", ""];
    const element = answered.length && own.length > 1
      ? make("span", `sign ${right === answered.length ? "good" : right ? "warn" : "bad"}`, `${right}/${answered.length}`)
      : make("span", `sign ${tone}`, sign);
    element.title = `${method}: ${own.length > 1 ? `${right} right of ${answered.length}` : name}`;
    const flipped = before && (hit(before, method) ? miss(calls, method) : miss(before, method) && hit(calls, method));
    element.classList.toggle("flipped", Boolean(flipped));
    return element;
  }

  function choose(chosen, tab = null) {
    const focused = $("pair-list").contains(document.activeElement);
    const { rows } = state;
    const first = chosen - (chosen % PAGE);
    const shown = rows.slice(first, first + PAGE);
    state.chosen = chosen;
    $("pair-count").textContent = rows.length
      ? `${first + 1}–${first + shown.length} of ${rows.length.toLocaleString("en")}`
      : "No pair matches";
    $("page-back").disabled = first === 0;
    $("page-on").disabled = first + PAGE >= rows.length;
    $("pair-list").replaceChildren(...shown.map((row, i) => button(
      "", first + i === chosen, () => choose(first + i),
      make("span", "id", row.pair.id), index.methods.map((method) => mark(row, method)),
    )));
    if (focused) $("pair-list").children[chosen - first]?.focus();
    view(rows[chosen], rows[chosen]?.calls.find((call) => tabName(call) === tab) ?? rows[chosen]?.call);
  }

  // The text with some spans lit. Spans count code points, as Python does, and may overlap.
  function lit(text, spans) {
    const characters = Array.from(text);
    const parts = [];
    let done = 0;
    for (const span of [...spans].sort((a, b) => a.start - b.start)) {
      if (span.end <= done) continue;
      const start = Math.max(done, span.start);
      parts.push(characters.slice(done, start).join(""), make("mark", "", characters.slice(start, span.end).join("")));
      done = span.end;
    }
    return [...parts, characters.slice(done).join("")];
  }

  // `sides` has the one call that is shown or, in a comparison, the baseline's and the model's.
  function variables(pair, sides) {
    const spell = (value) => (value === true ? "True" : value === false ? "False" : String(value ?? "–"));
    const solution = new Map(Object.entries(pair.solution));
    const meanings = new Map(Object.entries(pair.definitions));
    const answers = sides.map(({ result }) => result.answer && new Map(Object.entries(result.answer)));
    const rows = [...(solution.size ? solution : meanings).keys()].map((name) => make(
      "tr", "",
      make("td", "", make("code", "", name), make("small", "row-label", meanings.get(name))),
      make("td", "definition", meanings.get(name)), make("td", "num", spell(solution.get(name))),
      answers.map((given) => {
        const differs = given && !pair.any_solution && given.get(name) !== solution.get(name);
        return make("td", differs ? "num clear bad" : "num", spell(given?.get(name)));
      }),
    ));
    const titles = [pair.any_solution ? "one solution" : "solution", ...(sides.length > 1 ? ["baseline", "model"] : ["answer"])];
    const head = make("tr", "", make("th", "", "variable"), make("th", "definition", "definition"), titles.map((title) => make("th", "num", title)));
    return make("div", "scroll", make("table", "prose", make("thead", "", head), make("tbody", "", rows)));
  }

  function verdict(pair, { call, result }) {
    const violated = result.violated ?? [];
    const inStory = pair.spans.some((span) => violated.includes(span.constraint));
    const unplaced = violated.map((n) => pair.constraints[n]?.text).filter(Boolean);
    const facts = [
      call.cause && call.status === "wrong" && (result.judge || call.cause !== "unclassified") &&
        `Cause: ${index.causes[call.cause]}${result.judge ? ` (model-labelled by ${result.judge})` : ""}.`,
      violated.length && `The answer breaks ${violated.length} ${violated.length > 1 ? "constraints" : "constraint"}` +
        (unplaced.length ? "." : inStory ? ", lit in the code and the story." : ", lit in the code; this story does not record which words state them."),
      result.faithful === true && "Its code is faithful to the template.",
      result.faithful === false && "Its code is not faithful to the template.",
      result.note,
    ];
    const block = (title, lines) => lines?.length && make("div", "", make("h4", "", title), make("pre", "box", lines.join("\n")));
    return [
      make("p", "", facts.filter(Boolean).join(" ")),
      make("div", "twin even", block("Broken", unplaced), block("Missing from its code", result.missing), block("Extra in its code", result.extra)),
    ];
  }

  function replyBox([start, omitted, end], whole) {
    const gap = omitted && make("span", "omitted", `${omitted.toLocaleString("en")} characters left out; see ${whole}`);
    return make("pre", "box", start, gap, end);
  }

  function tabs(row, shown) {
    const several = row.calls.some((call) => call.sample > 0);
    return make("div", "tabs", row.calls.map((call) => button(
      "", call === shown, () => view(row, call),
      several ? `${call.method} #${call.sample} ` : `${call.method} `,
      make("span", `badge ${STATUS[call.status][2]}`, STATUS[call.status][1]),
    )));
  }

  async function view(row, call) {
    const turn = ++state.turn;
    if (state.touched) writeAddress(row, call);
    $("browser").setAttribute("aria-busy", "true");
    const earlier = row?.before && (hit(row.before, call.method) ?? miss(row.before, call.method));
    const sides = await Promise.all([earlier, call].filter(Boolean).map(async (one) => ({ call: one, result: await entry(...one.at) })));
    const pair = row && await entry(...row.pair.at);
    if (turn !== state.turn) return;
    const focused = $("pair-view").contains(document.activeElement);
    $("pair-view").replaceChildren(...(row ? parts(row, pair, sides) : []));
    if (focused) $("pair-view").querySelector("[aria-pressed=true]")?.focus({ preventScroll: true });
    for (const box of $("pair-view").querySelectorAll(":is(.code, .story) .box")) {
      box.scrollTop = (box.querySelector("mark")?.offsetTop ?? 0) - box.clientHeight / 3;
    }
    $("browser").setAttribute("aria-busy", "false");
  }

  function reply(title, { result }, ...more) {
    const tokens = result.completion_tokens;
    const thought = result.reasoning.length > 1 || result.reasoning[0];
    return make("div", "",
      make("h4", "", title, " ", tokens && make("small", "", `${tokens.toLocaleString("en")} tokens`)),
      make("div", "reply", replyBox(result.reply, result.whole)),
      make("div", "reasoning", thought && make("details", "", make("summary", "", "Reasoning"), replyBox(result.reasoning, result.whole))),
      ...more);
  }

  function parts(row, pair, sides) {
    const violated = sides.flatMap(({ result }) => result.violated ?? []);
    const inCode = violated.map((n) => pair.constraints[n]).filter((place) => place?.end);
    const inStory = pair.spans.filter((span) => violated.includes(span.constraint));
    const { method } = sides.at(-1).call;
    const names = [index.models[index.baseline], options.model[$("pick-model").selectedIndex]];
    const badge = ({ call }) => make("span", `badge ${STATUS[call.status][2]}`, STATUS[call.status][1]);
    return [
      make("h3", "", row.pair.id, " ", make("small", "", [row.pair.set, ...pair.origin].filter(Boolean).join(" · "))),
      tabs(row, sides.at(-1).call),
      ...(sides.length > 1 ? [] : verdict(pair, sides[0])),
      make("div", "twin",
        make("div", "code", make("h4", "", "Code"), make("pre", "box", lit(pair.code.trimEnd(), inCode))),
        make("div", "story", make("h4", "", "Story"), make("div", "box text", lit(pair.content, inStory)))),
      make("div", "", Object.hasOwn(pair.other_code, method) &&
        [make("h4", "", `Code shown by ${method}`), make("pre", "box", pair.other_code[method])]),
      sides.length > 1
        ? make("div", "twin even", sides.map((side, i) => reply(make("span", "", names[i], " ", badge(side)), side, verdict(pair, side))))
        : reply("Reply", sides[0]),
      variables(pair, sides),
    ];
  }

  for (const type of ["click", "change", "input", "keydown"]) {
    $("browser").addEventListener(type, () => { state.touched = true; }, { capture: true });
  }
  for (const [name, values] of Object.entries(options)) {
    $(`pick-${name}`).append(...values.map((value, i) => new Option(name === "model" ? index.titles[models[i]] : value, value)));
    $(`pick-${name}`).addEventListener("change", () => refilter());
  }
  $("pick-id").addEventListener("input", () => refilter());
  addEventListener("hashchange", readAddress);
  // A link to the address that is already shown raises no event.
  addEventListener("click", ({ target }) => { if (target.hash === location.hash) readAddress(); });
  $("page-back").addEventListener("click", () => choose(state.chosen - (state.chosen % PAGE) - PAGE));
  $("page-on").addEventListener("click", () => choose(state.chosen - (state.chosen % PAGE) + PAGE));
  $("pair-list").addEventListener("keydown", (event) => {
    const next = state.chosen + { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!state.rows[next]) return;
    event.preventDefault();
    choose(next);
  });
  $("pair-key").textContent = `Marks are for ${index.methods.join(", ")}: ` +
    `${Object.values(STATUS).map(([sign, name]) => `${sign}\u00a0${name}`).join(", ")}.` +
    (index.baseline === null ? "" : " Those that differ from the baseline's are outlined.") +
    (index.results.some((result) => result[3] > 0) ? " A pair counts as right if more than half of its samples are." : "");
  if (!readAddress()) refilter();
})();
