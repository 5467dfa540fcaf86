(() => {
  const get = (id) => document.getElementById(id);
  const { page, ...header } = JSON.parse(get("form").textContent);
  const questions = [...document.querySelectorAll(".question")];
  const draftKey = `concretize ${header.study} ${page}`;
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

  function fill(draft) {
    get("rater").value = draft.rater;
    get("group").value = draft.group;
    get("by-model").checked = draft.model_labelled;
    for (const question of questions) {
      const answer = draft.answers.find((one) => one.question === question.dataset.id);
      question.querySelector("textarea").value = answer?.note ?? "";
      for (const radio of question.querySelectorAll("input")) {
        radio.checked = answer?.ratings[radio.closest("fieldset").dataset.field] === radio.value;
      }
    }
  }

  // A private window may have no storage. The page then works, but forgets on closing.
  function stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  function show(index) {
    current = index;
    questions.forEach((question, i) => (question.hidden = i !== index));
    const left = questions.filter(isOpen).length;
    get("previous").disabled = index === 0;
    get("next").disabled = index === questions.length - 1;
    get("open").disabled = left === 0;
    get("progress").textContent = `${questions.length - left} of ${questions.length} answered`;
  }

  function go(index) {
    show(index);
    questions[index].scrollIntoView();
  }

  function save() {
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
    const left = questions.filter(isOpen).length;
    get("message").textContent = `Saved as ${link.download}${left ? `, with ${left} still to answer` : ""}.`;
  }

  function clear() {
    if (!confirm("Clear every answer on this page? A file that you saved is kept.")) return;
    stored((storage) => storage.removeItem(draftKey));
    fill({ rater: "", group: "people", model_labelled: false, answers: [] });
    get("message").textContent = "";
    show(0);
  }

  document.addEventListener("input", () => {
    stored((storage) => storage.setItem(draftKey, JSON.stringify(sheet())));
    get("message").textContent = "";
    show(current);
  });
  get("previous").addEventListener("click", () => go(current - 1));
  get("next").addEventListener("click", () => go(current + 1));
  get("open").addEventListener("click", () => go(questions.findIndex(isOpen)));
  get("save").addEventListener("click", save);
  get("clear").addEventListener("click", clear);

  const draft = stored((storage) => JSON.parse(storage.getItem(draftKey)));
  if (draft) fill(draft);
  show(Math.max(0, questions.findIndex(isOpen)));
})();
