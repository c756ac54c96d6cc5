from optimizer.privacy import TaskFacts, read_inputs


def facts_of(instruction, inputs, deliverables, answers=(), **harness):
    return TaskFacts.gather(instruction, read_inputs(inputs), deliverables, answers, **harness)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
