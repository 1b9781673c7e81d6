// Forms work as plain forms. This adds live updates, drafts that survive a reload, and file drops.

function complain(message) {
  const trouble = document.getElementById("trouble");
  trouble.textContent = message ?? "";
  trouble.hidden = !message;
  if (message) trouble.scrollIntoView({ block: "nearest" });
}
const UNREACHABLE = "Statloom is not answering. Start it again, then reload this page.";

// Replaces each `data-region` with its counterpart at another address, keeping the focus.
let latestRefresh;
async function refresh(address) {
  latestRefresh?.abort();
  const { signal } = (latestRefresh = new AbortController());
  const regions = [...document.querySelectorAll("[data-region]")];
  for (const region of regions) region.ariaBusy = String("slow" in region.dataset);
  history.replaceState(null, "", address);
  try {
    const reply = await fetch(address, { signal });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!reply.ok) return complain(fresh.getElementById("cause")?.textContent ?? reply.statusText);
    const focused = document.activeElement.id;
    const views = [...document.querySelectorAll("[data-view]")];
    for (const region of regions) {
      const next = fresh.getElementById(region.id);
      // Leaving an unchanged region alone lets a click that is under way there finish.
      if (!("steady" in region.dataset) || next.innerHTML !== region.innerHTML) region.replaceChildren(...next.childNodes);
    }
    // What only narrows or unfolds a list stays as the user left it.
    for (const old of views) Object.assign(document.getElementById(old.id) ?? {}, { [stateKey(old)]: old[stateKey(old)] });
    document.querySelectorAll("[data-filters]").forEach((box) => box.value && filterRows(box));
    document.getElementById(focused)?.focus({ preventScroll: true });
    complain(null);
  } catch {
    if (!signal.aborted) complain(UNREACHABLE);
  } finally {
    if (!signal.aborted) for (const region of regions) region.ariaBusy = null;
  }
}

// A control may name those that depend on it, whose values lapse when it changes.
function addressOf(form, changed) {
  const lapsed = changed.dataset.resets?.split(" ") ?? [];
  const isWanted = ([name, value]) => typeof value === "string" && value && !lapsed.includes(name);
  return `${form.getAttribute("action")}?${new URLSearchParams([...new FormData(form)].filter(isWanted))}`;
}

document.addEventListener("change", ({ target }) => {
  const { form } = target;
  if (form?.matches("[data-sends-files]")) return form.requestSubmit();
  if (target.matches(".picker input")) {
    const { length } = target.files;
    target.nextElementSibling.value = length > 1 ? `${written(length)} files` : target.files[0]?.name ?? "";
  }
  if (form?.matches("[data-submit]")) return location.assign(addressOf(form, target));
  if (form?.matches("[data-live]") && !target.matches("[data-view]")) refresh(addressOf(form, target));
});

// A form sends only ticked boxes, but leaving one dataset out of 300 should be one short word.
document.addEventListener("formdata", ({ target, formData }) => {
  for (const box of target.querySelectorAll("[data-unticked]:not(:checked)")) {
    formData.append(box.dataset.unticked, box.value);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.matches("[data-live]") && event.submitter?.hidden) {
    event.preventDefault();
    return refresh(addressOf(form, form));
  }
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  const files = [...form.querySelectorAll("[type=file]")].flatMap((input) => [...input.files]);
  const limit = Number(document.body.dataset.uploadLimit);
  if (files.reduce((sum, file) => sum + file.size, 0) > limit * 1e6) {
    event.preventDefault();
    for (const input of form.querySelectorAll("[type=file]")) input.value = "";
    return complain(`An upload may hold up to ${written(limit)} MB. Send fewer files at once.`);
  }
  if (form.matches(".drop")) form.querySelector("[role=status]").textContent = "Uploading…";
  sessionStorage.removeItem(draftKey(form));
});

const draftKey = (form) => `draft ${location.href} ${form.getAttribute("id")}`;
const drafted = (form) => [...form.querySelectorAll("select, textarea, input")]
  .filter(({ type }) => !["hidden", "password", "file"].includes(type));
const stateKey = (control) => (control.type === "checkbox" ? "checked" : "value");

for (const form of document.querySelectorAll("form[data-draft]")) {
  const draft = JSON.parse(sessionStorage.getItem(draftKey(form)));
  const controls = drafted(form);
  if (draft?.length === controls.length) {
    controls.forEach((control, place) => { control[stateKey(control)] = draft[place]; });
  }
  form.addEventListener("input", () =>
    sessionStorage.setItem(draftKey(form), JSON.stringify(controls.map((each) => each[stateKey(each)]))));
}

async function filesBelow(entry) {
  if (entry.isFile) {
    const file = await new Promise((found, failed) => entry.file(found, failed));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const files = [];
  for (let batch; (batch = await new Promise((found) => reader.readEntries(found))).length; ) {
    for (const child of batch) files.push(...(await filesBelow(child)));
  }
  return files;
}

for (const zone of document.querySelectorAll(".drop")) {
  zone.addEventListener("dragover", (event) => { event.preventDefault(); zone.classList.add("over"); });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesBelow(entry) : [item.getAsFile()];
    });
    const chosen = new DataTransfer();
    for (const file of (await Promise.all(found)).flat()) chosen.items.add(file);
    if (!chosen.files.length) return;
    zone.querySelector("[type=file]").files = chosen.files;
    zone.requestSubmit();
  });
}

// Going back to a page must not send its files a second time.
addEventListener("pageshow", () => document.querySelectorAll("[data-sends-files]").forEach((form) => form.reset()));

function filterRows(box) {
  const words = folded(box.value).split(/\s+/);
  for (const row of document.querySelectorAll(box.dataset.filters)) {
    const text = folded(row.textContent);
    row.hidden = !words.every((word) => text.includes(word));
  }
}
document.addEventListener("input", ({ target }) => target.dataset.filters && filterRows(target));
