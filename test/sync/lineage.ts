/*
 * The walk's own account of which value came after which. It never looks at mcpctl's base.
 *
 * `values[key][agent]` is what a file says of one field of one server. A view has the same shape, with a
 * version in place of each value. A sync may overwrite a version only with one that descends from it.
 */

export const ABSENT = "absent";

function versionOf(value, parents) {
  const ancestors = new Set(parents.flatMap((parent) => [parent, ...parent.ancestors]));
  const equals = parents
    .filter((parent) => parent.value === value)
    .flatMap((parent) => [parent, ...parent.equals]);
  return {
    value,
    ancestors,
    equals: new Set(equals),
    isFirst: parents.every((parent) => parent.value === ABSENT),
  };
}

/** An edit that is taken back before any other file has it was never made. */
function edited(value, parents) {
  for (let version = parents[0]; version?.previous && !version.isShared; version = version.previous) {
    if (version.previous.value === value) return version.previous;
  }
  return { ...versionOf(value, parents), previous: parents[0] };
}

/** A value for each agent that `like` has one for. */
export const byAgent = (like, make) => Object.fromEntries(Object.keys(like).map((id) => [id, make(id)]));

export const isAgreed = (versions) => new Set(Object.values(versions).map(({ value }) => value)).size === 1;

/** Once the files that have the server agree on a value, it has replaced whatever any of them had before. */
export function joined(versions) {
  const all = Object.values(versions);
  for (const version of all) version.isShared ||= all.filter((other) => other === version).length > 1;
  const held = all.filter(({ value }) => value !== ABSENT);
  const agreeing = held.length > 0 ? held : all;
  if (new Set(agreeing).size === 1 || agreeing.some(({ value }) => value !== agreeing[0].value))
    return versions;
  const common = { ...versionOf(agreeing[0].value, agreeing), isFirst: false };
  return byAgent(versions, (id) => (agreeing.includes(versions[id]) ? common : versions[id]));
}

/** A value that a sync has seen in two files is shared, even if each got it by an edit of its own. */
export function markSeen(versions) {
  const all = Object.values(versions);
  for (const version of all)
    version.isShared ||= all.filter(({ value }) => value === version.value).length > 1;
}

/** The versions of one field, given those that it came from: a value that none of them has is a new edit. */
export function derived(values, earlier) {
  const versionIn = (id) => {
    const parents = earlier.map((versions) => versions[id]);
    const same = parents.filter(({ value }) => value === values[id]);
    if (same.length === 0) return edited(values[id], parents);
    // A merge puts the value that it keeps after the one that it drops.
    return (
      same.find((version) => parents.every((other) => other === version || version.ancestors.has(other))) ??
      versionOf(values[id], parents)
    );
  };
  const source = earlier.find((versions) =>
    Object.keys(values).every((id) => versions[id].value === values[id]),
  );
  return source ?? joined(byAgent(values, versionIn));
}

export function derivedView(values, views) {
  const pairs = Object.keys(values).map((key) => [
    key,
    derived(
      values[key],
      views.map((view) => view[key]),
    ),
  ]);
  return Object.fromEntries(pairs);
}

/** A commit shows less than its author saw. Their own versions come after the commit's all the same. */
export function afterCommitting(own, committed) {
  if (new Set(Object.values(own)).size === 1) return committed;
  const extra = (id) => [committed[id], ...committed[id].ancestors];
  return byAgent(own, (id) =>
    Object.assign(own[id], { ancestors: new Set([...own[id].ancestors, ...extra(id)]) }),
  );
}

/** A person's edit also comes after what their last sync settled, even if git has since put that aside. */
export function afterSyncing(version, synced) {
  const settled = new Set(Object.values(synced ?? {}));
  if (settled.size !== 1 || settled.has(version)) return;
  for (const common of settled)
    for (const older of [common, ...common.ancestors]) if (older !== version) version.ancestors.add(older);
}

/**
 * The version of an entry that a person writes again. Its old value takes the deletion back, unless their last sync
 * had already ended that deletion and git has put that aside. Then it is an edit, as any other value would be.
 */
export function writtenAgain(version, deletion, synced) {
  const [common, ...others] = new Set(Object.values(synced ?? {}));
  if (!common || others.length > 0 || common.value === ABSENT) return version;
  const wasEnded = [deletion, ...deletion.equals].some((each) => common.ancestors.has(each));
  if (!wasEnded || !deletion.ancestors.has(version)) return version;
  return { ...versionOf(version.value, [deletion]), previous: deletion };
}

/** For files that git may or may not have replaced with their equals: either story of them is right. */
export function eitherOf(own, committed) {
  // A copy stands for its original, so whatever came after the original comes after it too.
  const copyOf = (version) => ({ ...version, equals: new Set([version, ...version.equals]) });
  const copies = new Map(Object.values(own).map((version) => [version, copyOf(version)]));
  for (const id of Object.keys(own)) {
    const isOlder = (other) =>
      [own, committed].some((versions) => versions[id].ancestors.has(versions[other]));
    const older = Object.keys(own)
      .filter(isOlder)
      .map((other) => copies.get(own[other]));
    copies.get(own[id]).ancestors = new Set([...own[id].ancestors, ...older]);
  }
  return byAgent(own, (id) => copies.get(own[id]));
}

/** The version with this value that supersedes an agent's own, if any agent has one. */
export function successorOf(versions, id, value) {
  // A version that only joins equal ones is no edit of its own.
  const own = [versions[id], ...versions[id].equals];
  return Object.values(versions).find(
    (other) => other.value === value && own.some((version) => other.ancestors.has(version)),
  );
}

/** The one agent that has moved on from a version which the others share. */
export function soleEditor(versions) {
  const ids = Object.keys(versions);
  return ids.find((id) => {
    const [shared, ...rest] = new Set(ids.filter((other) => other !== id).map((other) => versions[other]));
    return rest.length === 0 && shared.value !== versions[id].value && versions[id].ancestors.has(shared);
  });
}
