import { renameSync } from "node:fs";
import { planAdd } from "../../src/operations/add.ts";
import { planRemove } from "../../src/operations/remove.ts";
import { planUndo } from "../../src/operations/undo.ts";
import { planSync } from "../../src/sync/plan.ts";
import { planResolve } from "../../src/sync/resolve.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent, apply } from "../support/configs.ts";
import { cloneInto, commit, git, tryGit } from "../support/git.ts";
import { pickerFrom } from "../support/picker.ts";
import { Sandbox } from "../support/sandbox.ts";
import {
  ABSENT,
  afterCommitting,
  afterSyncing,
  byAgent,
  derived,
  derivedView,
  eitherOf,
  isAgreed,
  joined,
  markSeen,
  soleEditor,
  successorOf,
  writtenAgain,
} from "./lineage.ts";
import { RULES, ruleOf, rulesIn } from "./walk-files.ts";

const NAMES = ["a", "b", "c"];
/** Few values, so that edits often return to one that the file had before. */
const CHOICES = {
  version: ["v1", "v2", "v3"],
  variable: ["none", "1", "2"],
  restriction: ["open", "hidden"],
};
const FIELDS = Object.keys(CHOICES);

/** Two people who share a repository, and edit, sync and use git at random. */
export class Walk {
  log = [];
  faults = [];
  counts = { syncs: 0, singleEdits: 0, carried: 0, ties: 0 };
  #boxes = [];
  /** What git alone shows of each commit. */
  #commits = new Map();

  constructor(seed, { files, selection }) {
    this.pick = pickerFrom(seed);
    this.files = files;
    this.ids = Object.keys(files);
    this.selection = selection;
  }

  async run(steps) {
    try {
      const people = await this.#start();
      const actions = {
        edit: 28,
        sync: 22,
        command: 6,
        commit: 12,
        checkout: 7,
        restore: 5,
        stash: 6,
        status: 4,
        exchange: 8,
        clone: 2,
      };
      const weighted = Object.entries(actions).flatMap(([action, weight]) => Array(weight).fill(action));
      for (let step = 0; step < steps && this.faults.length === 0; step++) {
        const [index, action] = [this.pick([0, 0, 1]), this.pick(weighted)];
        const done = await this[action](people[index]);
        if (!["edit", "status"].includes(action) && !done?.endsWith("(refused)"))
          people[index].unseen.clear();
        this.log.push(`${step} person ${index}: ${action} ${done ?? ""}`);
        if (this.faults.length > 0) this.log.push(this.#story(people[index].box, this.faults[0]));
      }
    } finally {
      for (const box of this.#boxes) box.remove();
    }
    return this;
  }

  edit(person) {
    const { box } = person;
    const [id, name, field] = [
      this.pick(this.ids),
      this.pick(NAMES),
      this.pick([...FIELDS, ...FIELDS, "deletion"]),
    ];
    const current = person.view[`${name} ${field}`]?.[id].value;
    const value = this.pick((CHOICES[field] ?? []).filter((choice) => choice !== current));
    const isNew = !this.files[id].read(box, name);
    const change = field === "deletion" ? undefined : { [field]: value };
    const file = this.files[id].write(box, name, isNew ? { version: this.pick(CHOICES.version) } : change);
    // Some editors write into a file, and some replace it.
    if (this.pick([true, false])) {
      box.write("../saved", box.read(file));
      renameSync(box.path("../saved"), box.path(file));
    }
    const before = person.view;
    person.view = derivedView(this.#valuesIn(box), [before]);
    for (const [key, versions] of Object.entries(person.view)) {
      const [earlier, synced] = [before[key][id], person.synced?.[key]];
      if (isNew && key.startsWith(`${name} `)) versions[id] = writtenAgain(versions[id], earlier, synced);
      if (versions[id].previous === earlier) afterSyncing(versions[id], synced);
    }
    if (isNew) person.unseen.set(`${id} ${name}`, before);
    else if (field === "deletion") this.#forgetUnseen(person, id, name);
    return `${id} ${name} ${isNew ? "added" : `${field} ${value}`}`;
  }

  /** An entry that came and went before mcpctl or git saw it was never there, even if another file has its like. */
  #forgetUnseen(person, id, name) {
    const earlier = person.unseen.get(`${id} ${name}`);
    for (const key of earlier ? FIELDS.map((field) => `${name} ${field}`) : []) {
      person.view[key] = { ...person.view[key], [id]: earlier[key][id] };
    }
  }

  async sync(person) {
    const [widens, prunes] = [this.pick([true, false]), this.pick([true, false])];
    const options = {
      scope: "project",
      allowsWidening: () => widens,
      onDeletion: () => (prunes ? "prune" : undefined),
    };
    const before = person.view;
    const standing = rulesIn(person.box);
    const { conflicts, changes } = await apply(person.box, (workspace) => planSync(workspace, options));
    this.#judge(person, widens, standing);
    this.#count(before, conflicts);
    const again = planSync(new Workspace(person.box.host), options).changes;
    if (again.length > 0)
      this.faults.push(`a second sync writes: ${again[0].name} version in ${again[0].agent}`);
    const done = `widens ${widens}, prunes ${prunes}, ${changes.length} changes, conflicts in [${conflicts.map(({ name }) => name)}]`;
    if (changes.length > 0 && this.pick([true, ...Array(9).fill(false)])) {
      await apply(person.box, (workspace) => planUndo(workspace, undefined));
      person.view = derivedView(this.#valuesIn(person.box), [before]);
      person.synced = undefined;
      return `${done}, undone`;
    }
    if (conflicts.length === 0 || this.pick([true, false, false])) return done;
    const winner = this.pick(conflicts[0].versions).agent;
    const choice = {
      ...options,
      names: [conflicts[0].name],
      prefer: () => agent(winner),
      allowsWidening: () => true,
    };
    await apply(person.box, (workspace) => planSync(workspace, choice));
    person.view = derivedView(this.#valuesIn(person.box), [person.view]);
    this.#remember(person);
    return `${done}, ${conflicts[0].name} settled for ${winner}`;
  }

  async command(person) {
    const [name, version] = [this.pick(NAMES), this.pick(CHOICES.version)];
    const server = {
      transport: "stdio",
      command: [name],
      args: [[version]],
      env: new Map(),
      excludeTools: [],
    };
    const removes =
      this.ids.some((id) => this.files[id].read(person.box, name)) && this.pick([true, false, false]);
    await apply(person.box, (workspace) =>
      removes
        ? planRemove(workspace, name, {})
        : planAdd(workspace, [{ name, serverFor: () => server }], { force: true }),
    );
    person.view = derivedView(this.#valuesIn(person.box), [person.view]);
    return removes ? `remove ${name}` : `add ${name} ${version}`;
  }

  commit(person) {
    commit(person.box);
    const committed = this.#viewOfHead(person.box);
    for (const key of Object.keys(committed))
      person.view[key] = afterCommitting(person.view[key], committed[key]);
    person.committed.set(committed, { ...person.view });
  }

  checkout(person) {
    const branch = this.pick(["main", "main", "one", "two"]);
    const exists = tryGit(person.box, `rev-parse --verify --quiet refs/heads/${branch}`).status === 0;
    return this.#letGit(person, exists ? `checkout ${branch}` : `checkout -b ${branch}`);
  }

  restore(person) {
    return this.#letGit(
      person,
      this.pick(["restore .", "reset --hard", `restore ${this.files[this.pick(this.ids)].file}`]),
    );
  }

  stash(person) {
    const done = this.#letGit(person, git(person.box, "stash list") ? "stash pop" : "stash");
    if (done.startsWith("stash pop")) tryGit(person.box, "stash clear");
    return done;
  }

  status({ box }) {
    const command = this.pick(["status", "status", "add --all", "reset", "add .mcp.json"]);
    git(box, command);
    return command;
  }

  /** Commits, merges the shared branch into the present one, and pushes the result. */
  async exchange(person) {
    const { box } = person;
    this.commit(person);
    let outcome = "merged";
    if (tryGit(box, "pull --no-rebase --no-edit origin main").status !== 0) {
      await apply(box, (workspace) => planResolve(workspace, { scope: "project", agents: [] }));
      outcome = "resolved";
      commit(box);
    }
    if (!this.#isReadable(box)) {
      outcome = "gave up my side";
      git(box, "reset --hard origin/main");
    }
    git(box, "push origin HEAD:main");
    this.#followGit(person, outcome === "gave up my side" ? "reset" : "pull");
    return outcome;
  }

  clone(person) {
    Object.assign(person, this.#newPerson());
  }

  async #start() {
    const origin = this.#newBox();
    if (this.selection) origin.write(".mcpctl.json", { agents: this.selection });
    for (const file of Object.values(this.files)) {
      for (const name of ["a", "b"]) file.write(origin, name, { version: "v1" });
    }
    origin.write(RULES, { permissions: { deny: [] } });
    commit(origin);
    this.#viewOfHead(origin);
    git(origin, "checkout --detach");
    return [this.#newPerson(), this.#newPerson()];
  }

  #valuesIn(box) {
    const pairs = NAMES.flatMap((name) => {
      const servers = byAgent(this.files, (id) => this.files[id].read(box, name));
      return FIELDS.map((field) => [
        `${name} ${field}`,
        byAgent(servers, (id) => servers[id]?.[field] ?? ABSENT),
      ]);
    });
    return Object.fromEntries(pairs);
  }

  /** Even a merge without conflicts can leave one TOML table there twice. */
  #isReadable(box) {
    const workspace = new Workspace(box.host);
    return this.ids.every((id) => workspace.configuration(agent(id)).problems.length === 0);
  }

  #newBox() {
    this.#boxes.push(new Sandbox());
    return this.#boxes.at(-1);
  }

  #newPerson() {
    const box = cloneInto(this.#newBox(), this.#boxes[0].project, "--branch=main");
    const view = { ...this.#viewOfHead(box) };
    return { box, view, synced: undefined, unseen: new Map(), committed: new Map() };
  }

  /** A commit is first seen when it is made, with the files as it has them. */
  #viewOfHead(box) {
    const [id, ...parents] = git(box, "rev-list --parents --max-count=1 HEAD").split(" ");
    if (!this.#commits.has(id)) {
      this.#commits.set(
        id,
        derivedView(
          this.#valuesIn(box),
          parents.map((parent) => this.#commits.get(parent)),
        ),
      );
    }
    return this.#commits.get(id);
  }

  /** The history of the field that a fault concerns. */
  #story(box, fault) {
    const [key] = fault.match(/(?<=: )\w \w+/);
    const valuesAt = (id) => Object.values(this.#commits.get(id)[key]).map(({ value }) => value);
    return git(box, "log --graph --format=%H --max-count=40").replace(/\w{40}/g, valuesAt);
  }

  #letGit(person, command) {
    const { status } = tryGit(person.box, command);
    if (git(person.box, "ls-files --unmerged") || !this.#isReadable(person.box))
      git(person.box, "reset --hard");
    const before = { ...person.view };
    this.#followGit(person, command);
    if (command === "stash pop") this.#markSettled(person, before);
    return `${command}${status === 0 ? "" : " (refused)"}`;
  }

  /** A value that the stash brings back is no new edit if the last sync had given it to every agent. */
  #markSettled({ view, synced }, before) {
    for (const [key, versions] of Object.entries(view)) {
      for (const id of this.ids.filter((each) => versions[each].value !== before[key][each].value)) {
        if (this.ids.every((each) => synced?.[key][each].value === versions[id].value))
          versions[id].isSettled = true;
      }
    }
  }

  /** Where git has changed a field, its story is now the one that git tells. */
  #followGit(person, command) {
    const discards = /^(?:restore|reset|stash|checkout)/.test(command);
    const isOneFile = /^restore .\w/.test(command);
    const head = this.#viewOfHead(person.box);
    for (const [key, values] of Object.entries(this.#valuesIn(person.box))) {
      const own = person.view[key];
      const told = derived(values, [head[key]]);
      if (this.ids.every((id) => own[id].value === values[id])) {
        if (discards && told === head[key] && own !== told) person.view[key] = eitherOf(own, told);
        continue;
      }
      // Back at a commit of their own, a person knows again what they knew when they made it.
      const known = told === head[key] && person.committed.get(head)?.[key];
      if (known) {
        person.view[key] = eitherOf(known, told);
        continue;
      }
      person.view[key] =
        isOneFile && told !== head[key]
          ? joined(byAgent(this.files, (id) => (own[id].value === values[id] ? own[id] : told[id])))
          : told;
    }
  }

  #judge(person, widens, standing) {
    const view = {};
    for (const [key, values] of Object.entries(this.#valuesIn(person.box))) {
      const versions = person.view[key];
      const wasHidden = Object.values(versions).some(({ value }) => value === "hidden");
      const edited = derived(values, [versions]);
      const next = byAgent(this.files, (id) => {
        const [own, value] = [versions[id], values[id]];
        if (own.value === value) return own;
        const change = `${key} in ${id} went from ${own.value} to ${value}`;
        if (value === "open" && wasHidden && !widens) this.faults.push(`lifted unasked: ${change}`);
        const successor = successorOf(versions, id, value);
        // A restriction also reaches a copy that never had it, and comes from a rule that waited for its server.
        const waited = versions.claude.value === ABSENT && standing.includes(ruleOf(key[0]));
        const isUnited = value === "hidden" && (own.isFirst || own.value === ABSENT || waited);
        // Where neither a restriction nor its removal came after the other, the restriction wins. That is counted.
        const isRival = (other) => other.value === "hidden" && !own.ancestors.has(other);
        const isOrdered = successor || isUnited || own.isSettled;
        if (!isOrdered && value === "hidden" && Object.values(versions).some(isRival)) this.counts.ties++;
        else if (!isOrdered) this.faults.push(`edit lost: ${change}`);
        return successor ?? edited[id];
      });
      view[key] = joined(next);
      markSeen(view[key]);
    }
    person.view = view;
    this.#remember(person);
  }

  /** A field that a sync leaves in conflict keeps what an earlier one settled. */
  #remember(person) {
    const settled = Object.entries(person.view).filter(([, versions]) => isAgreed(versions));
    person.synced = { ...person.view, ...person.synced, ...Object.fromEntries(settled) };
  }

  #count(view, conflicts) {
    this.counts.syncs++;
    for (const name of NAMES) {
      const differing = FIELDS.map((field) => view[`${name} ${field}`]).filter((each) => !isAgreed(each));
      const [editor, ...others] = new Set(differing.map(soleEditor));
      if (!editor || others.length > 0) continue;
      this.counts.singleEdits++;
      if (!conflicts.some((conflict) => conflict.name === name)) this.counts.carried++;
    }
  }
}
