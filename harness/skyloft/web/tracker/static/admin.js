// An admin's dialog: naming a flight and its fields, and hiding a stretch.
import { byId, element, fill, onClick, say, show } from "./dom.js";
import * as format from "./format.js";
import { get, post } from "./requests.js";
import { shown, state } from "./state.js";

// New fields are applied to the stored sentences before the gateway answers.
const PATIENCE = 600000;
const iso = (time) => new Date(time).toISOString();
const inputs = (id) => byId(id).elements;
// The flight that the dialog was opened for, whatever the page has moved on to.
let subject;

const BODIES = {
  name: ({ name }) => ({ flight: subject.address, name: name.value }),
  fields: ({ fields, onward }) => ({
    fields: fields.value,
    since: onward.checked ? iso(subject.since) : "",
  }),
  hide: ({ since, until }) => ({
    since: iso(format.fromInput(since.value)),
    until: iso(format.fromInput(until.value) + 999),
  }),
};

function stretch({ since, until }) {
  const end = (time, open) => (time ? format.moment(Date.parse(time)) : open);
  return element(
    "div",
    { class: "title" },
    element("span", {}, `Hidden: ${end(since, "the start")} to ${end(until, "the end")}`),
    element("button", { "data-since": since, "data-until": until }, "Show again")
  );
}

async function load() {
  const notes = await get("api/admin", { payload: subject.payload });
  fill(byId("hidden"), notes.hidden.map(stretch));
  return notes;
}

async function send(action, body) {
  say("admin-result", "Saving…");
  try {
    const { said } = await post(
      `api/admin/${action}`,
      { payload: subject.payload, ...body },
      PATIENCE
    );
    await load();
    say("admin-result", said);
  } catch (error) {
    say("admin-result", `Not saved: ${error.message}.`);
  }
}

byId("open-admin").onclick = async () => {
  subject = shown() ?? state.flight;
  fill(byId("admin-title"), `Edit ${subject.payload}`);
  fill(byId("hiding-note"), `Times are ${format.zone()}. Hiding deletes nothing.`);
  fill(byId("hidden"));
  say("admin-result", "");
  show("naming", subject.address);
  show("describing", !subject.missing);
  show("hiding", !subject.missing);
  if (!subject.missing) {
    inputs("naming").name.value = subject.name ?? "";
    inputs("describing").fields.value = "";
    inputs("hiding").since.value = format.toInput(subject.since);
    inputs("hiding").until.value = format.toInput(state.at ?? subject.since);
  }
  byId("admin").showModal();
  try {
    const { fields } = await load();
    inputs("describing").fields.value ||= fields;
  } catch (error) {
    say("admin-result", `${format.capital(error.message)}.`);
  }
};

byId("admin").onsubmit = (event) => {
  const { action } = event.target.dataset;
  if (action) {
    event.preventDefault();
    send(action, BODIES[action](event.target.elements));
  }
};
onClick("#hidden button", ({ dataset }) => send("unhide", { ...dataset }));
