// The browser of pairs. Its data is written by report/eval/browser.py. All text goes into text nodes.
(async () => {
  "use strict";
  const PAGE = 20;
  const STATUS = {
    correct: ["✓", "correct", "good"],
    wrong: ["✗", "wrong", "bad"],
    format_error: ["?", "format error", "warn"],
    truncated: ["…", "cut off", "warn"],
    error: ["!", "call failed", ""],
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

  // Each filter gives the call that a pair is listed for, which is the one shown first.
  const missed = (call) => call.status !== "correct" && call.status !== "error";
  const miss = (calls, method) => calls.find((call) => call.method === method && missed(call));
  const hit = (calls, method) => calls.find((call) => call.method === method && call.status === "correct");
  const has = (...methods) => methods.every((method) => index.methods.includes(method));
  const filters = new Map([["all pairs", (calls) => miss(calls, "natural") ?? calls.find(missed) ?? calls[0]]]);
  if (has("formal", "natural")) {
    filters.set("right on formal, wrong on natural", (calls) => hit(calls, "formal") && miss(calls, "natural"));
    filters.set("wrong on formal, right on natural", (calls) => hit(calls, "natural") && miss(calls, "formal"));
    filters.set("wrong on both", (calls) => miss(calls, "formal") && miss(calls, "natural"));
    filters.set("right on both", (calls) => hit(calls, "formal") && hit(calls, "natural"));
  }
  for (const method of ["abstract", "z3"].filter((method) => has(method, "natural"))) {
    filters.set(`wrong on natural, right on ${method}`, (calls) => miss(calls, "natural") && hit(calls, method));
    filters.set(`right on natural, wrong on ${method}`, (calls) => hit(calls, "natural") && miss(calls, method));
  }
  for (const method of index.methods) filters.set(`wrong on ${method}`, (calls) => miss(calls, method));
  for (const [cause, name] of Object.entries(index.causes)) {
    filters.set(name, (calls) => calls.find((call) => call.cause === cause));
  }
  filters.set("call failed", (calls) => calls.find((call) => call.status === "error"));

  const sets = [...new Set(pairs.map((pair) => pair.set))];
  const state = { rows: [], chosen: 0, turn: 0 };

  function refilter() {
    const model = $("pick-model").selectedIndex;
    const set = sets[$("pick-set").selectedIndex - 1];
    const filter = [...filters.values()][$("pick-filter").selectedIndex];
    const text = $("pick-id").value.trim().toLowerCase();
    const before = state.rows[state.chosen]?.pair;
    state.rows = pairs
      .filter((pair) => (set === undefined || pair.set === set) && pair.id.toLowerCase().includes(text))
      .map((pair) => ({ pair, calls: pair.calls[model].sort((a, b) => a.order - b.order || a.sample - b.sample) }))
      .map((row) => ({ ...row, call: filter(row.calls) }))
      .filter((row) => row.call);
    const wanted = (row) => (before ? row.pair === before : row.call.status === "wrong" && row.call.method === "natural");
    choose(Math.max(0, state.rows.findIndex(wanted)));
  }

  function mark(calls, method) {
    const own = calls.filter((call) => call.method === method);
    const answered = own.filter((call) => call.status !== "error");
    const right = own.filter((call) => call.status === "correct").length;
    const [sign, name, tone] = own.length ? STATUS[own[0].status] : ["·", "not asked", ""];
    const element = answered.length && own.length > 1
      ? make("span", `sign ${right === answered.length ? "good" : right ? "warn" : "bad"}`, `${right}/${answered.length}`)
      : make("span", `sign ${tone}`, sign);
    element.title = `${method}: ${own.length > 1 ? `${right} right of ${answered.length}` : name}`;
    return element;
  }

  function choose(chosen) {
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
    $("pair-list").replaceChildren(...shown.map(({ pair, calls }, i) => button(
      "", first + i === chosen, () => choose(first + i),
      make("span", "id", pair.id), index.methods.map((method) => mark(calls, method)),
    )));
    if (focused) $("pair-list").children[chosen - first]?.focus();
    view(rows[chosen], rows[chosen]?.call);
  }

  function litCode(code, violated) {
    let constraint = -1;
    return code.trimEnd().split("\n").flatMap((line) => {
      const lit = line.startsWith("solver.add(") && violated.has(++constraint);
      return [lit ? make("mark", "", line) : line, "\n"];
    });
  }

  // Spans count code points, as Python does, and may overlap.
  function litStory(content, spans, violated) {
    const characters = Array.from(content);
    const parts = [];
    let done = 0;
    for (const span of spans.filter((s) => violated.has(s.constraint)).sort((a, b) => a.start - b.start)) {
      if (span.end <= done) continue;
      const start = Math.max(done, span.start);
      parts.push(characters.slice(done, start).join(""), make("mark", "", characters.slice(start, span.end).join("")));
      done = span.end;
    }
    return [...parts, characters.slice(done).join("")];
  }

  function variables(pair, answer) {
    const spell = (value) => (value === true ? "True" : value === false ? "False" : String(value ?? "–"));
    const given = new Map(Object.entries(answer ?? {}));
    const meanings = new Map(Object.entries(pair.definitions));
    const rows = Object.entries(pair.solution).map(([name, value]) => make(
      "tr", "",
      make("td", "", make("code", "", name)), make("td", "", meanings.get(name)), make("td", "num", spell(value)),
      make("td", answer && given.get(name) !== value ? "num clear bad" : "num", spell(given.get(name))),
    ));
    const head = make("tr", "", make("th", "", "variable"), make("th", "", "definition"),
      make("th", "num", "solution"), make("th", "num", "answer"));
    return make("div", "scroll", make("table", "prose", make("thead", "", head), make("tbody", "", rows)));
  }

  function verdict(pair, call, result, violated) {
    const lit = pair.spans.some((span) => violated.has(span.constraint));
    const facts = [
      call.cause && call.status === "wrong" &&
        `Cause: ${index.causes[call.cause]}${result.judge ? ` (model-labelled by ${result.judge})` : ""}.`,
      violated.size && `The answer breaks ${violated.size} ${violated.size > 1 ? "constraints" : "constraint"}, ` +
        (lit ? "lit below." : "lit in the code; this story does not record which words state them."),
      result.faithful === true && "Its code is faithful to the template.",
      result.faithful === false && "Its code is not faithful to the template.",
      result.note,
    ];
    const difference = (title, lines) => lines?.length &&
      make("div", "", make("h4", "", title), make("pre", "box", lines.join("\n")));
    return [
      make("p", "", facts.filter(Boolean).join(" ")),
      make("div", "twin", difference("Missing from its code", result.missing), difference("Extra in its code", result.extra)),
    ];
  }

  function replyBox([start, omitted, end], whole) {
    const gap = omitted && make("span", "omitted", `${omitted.toLocaleString("en")} characters left out; see ${whole}`);
    return make("pre", "box", start, gap, end);
  }

  function origin(set, { made, difficulty: hard }) {
    return [
      set, made && `by ${made.writer}`, made?.setting, made?.wordings.join(", "),
      hard && `${hard.solver} passed ${hard.passes} of ${hard.rollouts}`,
    ].filter(Boolean).join(" · ");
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
    $("browser").setAttribute("aria-busy", "true");
    const [pair, result] = row ? await Promise.all([entry(...row.pair.at), entry(...call.at)]) : [];
    if (turn !== state.turn) return;
    const focused = $("pair-view").contains(document.activeElement);
    $("pair-view").replaceChildren(...(row ? parts(row, call, pair, result) : []));
    if (focused) $("pair-view").querySelector("[aria-pressed=true]")?.focus({ preventScroll: true });
    for (const box of $("pair-view").querySelectorAll(".twin .box")) {
      box.scrollTop = (box.querySelector("mark")?.offsetTop ?? 0) - box.clientHeight / 3;
    }
    $("browser").setAttribute("aria-busy", "false");
  }

  function parts(row, call, pair, result) {
    const violated = new Set(result.violated ?? []);
    const tokens = result.completion_tokens;
    const thought = result.reasoning.length > 1 || result.reasoning[0];
    return [
      make("h3", "", row.pair.id, " ", make("small", "", origin(row.pair.set, pair))),
      tabs(row, call),
      ...verdict(pair, call, result, violated),
      make("div", "twin",
        make("div", "code", make("h4", "", "Code"), make("pre", "box", litCode(pair.code, violated))),
        make("div", "story", make("h4", "", "Story"), make("div", "box text", litStory(pair.content, pair.spans, violated)))),
      make("div", "reply", make("h4", "", "Reply ", tokens && make("small", "", `${tokens.toLocaleString("en")} tokens`)),
        replyBox(result.reply, result.whole)),
      make("div", "reasoning", thought &&
        make("details", "", make("summary", "", "Reasoning"), replyBox(result.reasoning, result.whole))),
      variables(pair, result.answer),
    ];
  }

  const options = { "pick-model": index.models, "pick-set": ["all sets", ...sets], "pick-filter": [...filters.keys()] };
  for (const [id, names] of Object.entries(options)) {
    $(id).append(...names.map((name) => new Option(name)));
    $(id).addEventListener("change", refilter);
  }
  $("pick-id").addEventListener("input", refilter);
  $("page-back").addEventListener("click", () => choose(state.chosen - (state.chosen % PAGE) - PAGE));
  $("page-on").addEventListener("click", () => choose(state.chosen - (state.chosen % PAGE) + PAGE));
  $("pair-list").addEventListener("keydown", (event) => {
    const next = state.chosen + { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!state.rows[next]) return;
    event.preventDefault();
    choose(next);
  });
  $("pair-key").textContent = `Marks are for ${index.methods.join(", ")}: ` +
    `${Object.values(STATUS).map(([sign, name]) => `${sign}\u00a0${name}`).join(", ")}.`;
  refilter();
})();
