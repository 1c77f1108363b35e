CALL apoc.load.csv('people.csv');
----
| lineNo | list                       | strings | map                                              | stringMap |
| 0      | ["Ayla", "8", "Soda"]      | []      | {name: "Ayla", age: "8", beverage: "Soda"}       | {}        |
| 1      | ["Bram", "11", "Tea;Milk"] | []      | {name: "Bram", age: "11", beverage: "Tea;Milk"}  | {}        |
| 2      | ["Cleo", "", "n/a"]        | []      | {name: "Cleo", age: "", beverage: "n/a"}         | {}        |

CALL apoc.load.csv('file:///people.csv', {
  skip: 1, ignore: ['name'], nullValues: ['n/a'], results: ['map', 'list', 'strings'],
  mapping: {age: {type: 'int'}, beverage: {array: true, name: 'drinks'}}
}) YIELD lineNo, list, strings, map;
----
| lineNo | list                  | strings            | map                                |
| 1      | [11, ["Tea", "Milk"]] | ["11", "Tea;Milk"] | {age: 11, drinks: ["Tea", "Milk"]} |
| 2      | [null, null]          | ["", null]         | {age: null, drinks: null}          |

CALL apoc.load.csv('people.csv', {header: false, sep: ';', skip: 2, limit: 1}) YIELD list, map;
----
| list                    | map |
| ["Bram,11,Tea", "Milk"] | {}  |

CALL apoc.load.csv('people.csv', {mapping: {name: {type: 'int'}}});
----
ExternalResourceError: cannot read 'Ayla' in the column `name`

CALL apoc.load.csv('people.csv') YIELD map RETURN map.Name;
----
ExternalResourceError: Did you mean `name`?

CALL apoc.load.csv('people.csv', {seperator: ';'});
----
UnsupportedError: `seperator` is not supported

CALL apoc.load.csv('nobody.csv', {failOnError: false}) YIELD lineNo, list, map;
----
| lineNo | list | map |
| 0      | []   | {}  |

CALL apoc.load.csv('../nobody.csv', {failOnError: false});
----
ExternalResourceError: leads out of the import folder

CALL apoc.load.json('file:///people.json') YIELD value
UNWIND value.people AS person RETURN value.team AS team, person.age AS age;
----
| team   | age  |
| "red"  | null |
| "red"  | 11   |
| "blue" | 2.5  |

CALL apoc.load.json('people.json', '$.people[-1:]') YIELD value RETURN value.name AS name;
----
| name   |
| "Bram" |
| "Cleo" |

CALL apoc.load.json('people.json', '$..name');
----
| value                            |
| {result: [null, "Ayla", "Bram"]} |
| {result: [null, "Cleo"]}         |

CALL apoc.load.json('people.json', '$.people[?(@.age > 3 && @.age < 9)]');
----
UnsupportedError: in a JSON path is not supported

CALL apoc.load.json('people.csv');
----
ExternalResourceError: line 1 column 1

RETURN apoc.convert.fromJsonList('[1, 2.0, "a", null]') AS list,
       apoc.convert.fromJsonMap('{"a": [{"b": {"c": 1}}]}', "$['a'][0].b") AS map,
       apoc.convert.toJson({a: [1, true, null]}) = '{"a":[1,true,null]}' AS same;
----
| list                | map    | same |
| [1, 2.0, "a", null] | {c: 1} | true |

RETURN apoc.convert.fromJsonList('{}');
----
ProcedureError: holds a Map, not a List
