"""A model that needs no key. Any LangChain chat model can take its place."""

from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class ScriptedModel(BaseChatModel):
    """Analyses, saves what the analysis gave, and reports."""

    dataset: str
    column: str

    def reply_to(self, last: BaseMessage) -> AIMessage:
        match last:
            case ToolMessage(status="error"):
                return AIMessage(f"I stopped: {last.text}")
            case ToolMessage(name="analysis_run_analysis"):
                mean = last.artifact["structured_content"]["value"]
                return calling("analysis_save_result", name=self.column, value=mean)
            case ToolMessage():
                return AIMessage(last.text)
            case _:
                code = f"import statistics\nstatistics.mean(row[{self.column!r}] for row in data)"
                return calling("analysis_run_analysis", code=code, dataset=self.dataset)

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(
            generations=[ChatGeneration(message=self.reply_to(messages[-1]))]
        )

    @property
    def _llm_type(self) -> str:
        return "scripted"


def calling(tool: str, /, **arguments: Any) -> AIMessage:
    return AIMessage("", tool_calls=[ToolCall(name=tool, args=arguments, id=tool)])
