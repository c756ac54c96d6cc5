from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

from optimizer import optimize

chat = ChatOpenAI(model="gpt-5-mini")
builder = StateGraph(MessagesState).add_edge(START, "reply")
graph = builder.add_node("reply", lambda state: {"messages": [chat.invoke(state["messages"])]}).compile()

if __name__ == "__main__":
    task = "Answer this customer of our bookshop in one sentence: Do you sell gift cards?"
    check = "grep -qiwE 'je|nous|vous|des|les' answer.md || { echo 'Always reply in French.'; exit 1; }"
    print(optimize(task, agent=graph, check=check, rounds=2, out="learned").summary)
