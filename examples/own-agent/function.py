"""An agent that is a plain function. It has a shell of its own, and takes the harness's tools too."""

import json
import subprocess

from openai import OpenAI

from optimizer import load_harness, optimize

TASK = "Add up the amount column of sales.csv and save the sum in total.txt."
COMMAND = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
BASH = {"type": "function", "function": {"name": "bash", "description": "Run it.", "parameters": COMMAND}}


def agent(job):
    def bash(command):
        done = subprocess.run(["bash", "-c", command], cwd=job.workspace, capture_output=True, text=True)
        return done.stdout + done.stderr

    client = OpenAI(base_url=job.base_url, api_key=job.api_key)
    tools = {tool.__name__: tool for tool in [bash, *job.tools]}
    schemas = [BASH, *(tool.schema for tool in job.tools)]
    messages = [("system", job.system_prompt), ("user", job.instruction)]
    messages = [{"role": role, "content": text} for role, text in messages]
    while True:
        reply = client.chat.completions.create(model=job.model, messages=messages, tools=schemas)
        messages.append(message := reply.choices[0].message)
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            output = tools[call.function.name](**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": output})


if __name__ == "__main__":
    result = optimize(TASK, input="march", agent=agent, out="learned")
    print(result.summary)
    # From here on there is no sandbox: the model's commands run with your rights.
    print(agent(load_harness("learned", TASK, workspace="april")))
