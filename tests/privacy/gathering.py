from optimizer.privacy import TaskFacts, read_inputs


def facts_of(instruction, inputs, deliverables, answers=()):
    return TaskFacts.gather(instruction, read_inputs(inputs), deliverables, answers)
