// A draft belongs to a rater's name, or to this tab until a name is given. Each rating is stored under a key of
// its own, so two tabs never overwrite each other. A new tab starts blank: the next volunteer sees no answers.
(() => {
  const get = (id) => document.getElementById(id);
  const { page, ...header } = JSON.parse(get("form").textContent);
  const questions = [...document.querySelectorAll(".question")];
  const prefix = `concretize ${header.study} ${page}`;

  // A private window may have no storage. The page then works, but forgets on closing.
  function storage(name) {
    try {
      window[name].setItem(`${prefix} probe`, "");
      delete window[name][`${prefix} probe`];
      return window[name];
    } catch {
      return {};
    }
  }
  const [drafts, tab] = [storage("localStorage"), storage("sessionStorage")];

  const unnamed = () => `tab ${Math.random().toString(36).slice(2)}`;
  const named = (name) => `name ${name.toLowerCase()}`;
  const isNamed = (who) => who.startsWith("name ");
  const keyOf = (who, entry) => `${prefix} ${JSON.stringify([who, entry])}`;
  const stored = () =>
    Object.keys(drafts)
      .filter((key) => key.startsWith(`${prefix} [`))
      .map((key) => JSON.parse(key.slice(prefix.length)));
  const entriesOf = (who) => stored().flatMap(([one, entry]) => (one === who ? [entry] : []));
  const hasAnswers = (who) => entriesOf(who).some((entry) => entry.includes("-") && entry !== "by-model");

  let owner = tab[prefix] ?? unnamed();
  let current = 0;

  const fields = (question) => [...question.querySelectorAll("fieldset")];
  const isOpen = (question) => fields(question).some((field) => !field.querySelector(":checked"));

  function answerOf(question) {
    const ratings = {};
    for (const field of fields(question)) {
      const chosen = field.querySelector(":checked");
      if (chosen) ratings[field.dataset.field] = chosen.value;
    }
    const note = question.querySelector("textarea").value.trim();
    return { question: question.dataset.id, ratings, ...(note && { note }) };
  }

  const sheet = () => ({
    ...header,
    rater: get("rater").value.trim(),
    group: get("group").value.trim() || "people",
    model_labelled: get("by-model").checked,
    answers: questions.map(answerOf).filter((answer) => answer.note || Object.keys(answer.ratings).length),
  });

  function fill() {
    for (const input of document.querySelectorAll("input, textarea")) {
      const value = drafts[keyOf(owner, input.name)];
      if (input.type === "radio") input.checked = value === input.value;
      else if (input.type === "checkbox") input.checked = value === "true";
      else if (input.name !== "rater" || input !== document.activeElement) input.value = value ?? input.defaultValue;
    }
    show(current);
  }

  function move(from, to) {
    for (const entry of entriesOf(from)) {
      drafts[keyOf(to, entry)] = drafts[keyOf(from, entry)];
      delete drafts[keyOf(from, entry)];
    }
  }

  // Answers that have no name yet take this one. Those under another name stay there, unless it was a slip.
  function takeName() {
    const name = get("rater").value.trim();
    if (!name || named(name) === owner) return;
    const unsaved = hasAnswers(owner) && !drafts[keyOf(owner, "saved")];
    const keep = !isNamed(owner) || (unsaved && confirm(`Are the answers on this page yours, ${name}?`));
    if (keep) move(owner, named(name));
    owner = tab[prefix] = named(name);
    drafts[keyOf(owner, "rater")] = name;
    fill();
    if (!keep) show(Math.max(0, questions.findIndex(isOpen)));
  }

  const strays = () => [...new Set(stored().map(([who]) => who))].filter((who) => who !== owner && !isNamed(who) && hasAnswers(who));

  function show(index) {
    current = index;
    questions.forEach((question, i) => (question.hidden = i !== index));
    const left = questions.filter(isOpen).length;
    get("previous").disabled = index === 0;
    get("next").disabled = index === questions.length - 1;
    get("open").disabled = left === 0;
    get("recover").hidden = !strays().length;
    get("progress").textContent = `${questions.length - left} of ${questions.length} answered`;
  }

  function go(index) {
    show(index);
    questions[index].scrollIntoView();
  }

  function save() {
    takeName();
    const answers = sheet();
    if (!answers.rater) {
      get("message").textContent = "Write your name at the top first.";
      get("rater").focus();
      return;
    }
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([JSON.stringify(answers, null, 1)], { type: "application/json" }));
    link.download = `${page}-${answers.rater.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60)}.json`;
    link.click();
    drafts[keyOf(owner, "saved")] = "true";
    const left = questions.filter(isOpen).length;
    if (!left) delete tab[prefix];
    get("message").textContent = `Saved as ${link.download}${left ? `, with ${left} still to answer` : ""}.`;
  }

  function nextRater() {
    owner = tab[prefix] = unnamed();
    get("message").textContent = "";
    current = 0;
    fill();
  }

  function clear() {
    if (!confirm("Clear your answers? A file that you saved is kept.")) return;
    for (const entry of entriesOf(owner)) delete drafts[keyOf(owner, entry)];
    nextRater();
  }

  // The first release kept one draft for the whole page.
  function importOldDraft() {
    if (!drafts[prefix]) return;
    const old = JSON.parse(drafts[prefix]);
    const who = old.rater ? named(old.rater) : unnamed();
    const entries = { rater: old.rater, group: old.group, "by-model": old.model_labelled };
    for (const { question, ratings, note } of old.answers) {
      for (const [field, value] of Object.entries({ ...ratings, note: note ?? "" })) entries[`${question}-${field}`] = value;
    }
    for (const [entry, value] of Object.entries(entries)) drafts[keyOf(who, entry)] = String(value);
    delete drafts[prefix];
  }

  document.addEventListener("input", ({ target }) => {
    get("message").textContent = "";
    if (target.name === "rater") return;
    tab[prefix] = owner;
    drafts[keyOf(owner, target.name)] = target.type === "checkbox" ? String(target.checked) : target.value;
    delete drafts[keyOf(owner, "saved")];
    show(current);
  });
  window.addEventListener("storage", fill);
  get("rater").addEventListener("change", takeName);
  get("previous").addEventListener("click", () => go(current - 1));
  get("next").addEventListener("click", () => go(current + 1));
  get("open").addEventListener("click", () => go(questions.findIndex(isOpen)));
  get("save").addEventListener("click", save);
  get("clear").addEventListener("click", clear);
  get("leave").addEventListener("click", nextRater);
  get("recover").addEventListener("click", () => {
    move(strays()[0], (tab[prefix] = owner));
    fill();
  });

  importOldDraft();
  fill();
  show(Math.max(0, questions.findIndex(isOpen)));
})();
