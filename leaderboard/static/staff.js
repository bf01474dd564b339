// Narrows a [data-list]'s rows to those that hold every typed word.
for (const search of document.querySelectorAll("[data-list] [data-search]")) {
  const list = search.closest("[data-list]");
  const narrow = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const rows = [...list.querySelectorAll("[data-row]")];
    for (const row of rows) {
      const text = row.textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    if (rows.length) list.querySelector("[data-no-match]").hidden = rows.some((row) => !row.hidden);
  };
  search.addEventListener("input", narrow);
  document.addEventListener("refreshed", narrow);
}

// What was unfolded stays so when the page updates. A tick does not, since it was for what the page showed before.
{
  const unfolded = new Map();
  const nameOf = (details) => details.querySelector("summary").textContent;
  document.addEventListener("toggle", ({ target }) => unfolded.set(nameOf(target), target.open), true);
  document.addEventListener("refreshed", () => {
    for (const details of document.querySelectorAll("details")) details.open = unfolded.get(nameOf(details));
  });
}

// A mistake stands beside its form, which may be far down the page or folded away.
{
  const mistake = document.querySelector(".staff [role=alert]");
  mistake?.closest("details")?.setAttribute("open", "");
  mistake?.focus();
  mistake?.scrollIntoView({ block: "center" });
}

for (const site of document.querySelectorAll("input[data-root]")) site.value = location.origin + site.dataset.root;

// What is typed into a form stays in this tab until the server says that it was saved.
{
  const { ta, saved } = document.currentScript.dataset;
  // Text comes back with the state that it was typed against, so that a reload cannot hide another TA's change.
  const STATE = "[name=seen], [name=number], [name=rubric]";
  const TEXT = "textarea, select, input:not([type]), input[type=number]";
  const keys = () => Object.keys(sessionStorage).filter((key) => key.startsWith("typed "));
  const typedUnder = (key) => JSON.parse(sessionStorage.getItem(key));

  for (const key of keys()) if (typedUnder(key).form === saved) sessionStorage.removeItem(key);
  document.querySelector("form.account")?.addEventListener("submit", () => keys().forEach((key) => sessionStorage.removeItem(key)));

  for (const form of document.querySelectorAll(".staff form")) {
    const key = `typed ${ta} ${form.getAttribute("action")} ${form.querySelector("[name=item]")?.value ?? ""}`;
    const texts = [...form.querySelectorAll(TEXT)];
    const fields = [...texts, ...form.querySelectorAll(STATE)];
    const discard = form.querySelector("[data-discard]");
    const keep = () => {
      const values = Object.fromEntries(fields.map((field) => [field.name, field.value]));
      sessionStorage.setItem(key, JSON.stringify({ form: form.elements.form_id.value, values }));
      if (discard) discard.hidden = false;
    };
    if (!texts.length) continue;
    form.addEventListener("input", keep);
    discard?.addEventListener("click", () => sessionStorage.removeItem(key));

    const values = typedUnder(key)?.values ?? {};
    // A refusal has shown the TA the present state, so that one holds.
    const isRefused = form.querySelector("[role=alert]");
    if (isRefused || texts.some((field) => field.value !== (values[field.name] ?? field.value))) {
      for (const field of isRefused ? texts : fields) field.value = values[field.name] ?? field.value;
      form.closest("details")?.setAttribute("open", "");
      keep();
    } else sessionStorage.removeItem(key);
  }
}
