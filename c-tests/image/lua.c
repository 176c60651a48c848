// Runs a script that nests Lua's parser, interpreter and library, and prints the stack that it used.

#include "high_water.h"
#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function deep(n)\n"
    "  if n == 0 then return load('return ((((1 + 2) * 3) .. string.format(\"%g\", 1e-300)))')() end\n"
    "  return (string.gsub('a', '%a', function() return select(2, pcall(deep, n - 1)) end))\n"
    "end\n"
    "local list = {3, 1, 2}\n"
    "table.sort(list, function(a, b) deep(2) return a < b end)\n"
    "assert(deep(1) == '91e-300' and not pcall(error, {}))\n";

__attribute__((noinline)) int work(void) {
  NOTE_TOP();
  lua_State *lua = luaL_newstate();
  luaL_requiref(lua, "_G", luaopen_base, 1);
  luaL_requiref(lua, "string", luaopen_string, 1);
  luaL_requiref(lua, "table", luaopen_table, 1);
  int status = luaL_dostring(lua, script);
  lua_close(lua);
  return status;
}

int main(void) {
  int status;
  MEASURE(status = work());
  return status;
}
