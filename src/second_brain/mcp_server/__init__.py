"""The MCP front door: the tools and prompts, and serving them over stdio or HTTP."""

from second_brain.mcp_server.tools import MCPServer, chat_tool, get_mcp_server

__all__ = ["MCPServer", "chat_tool", "get_mcp_server"]
