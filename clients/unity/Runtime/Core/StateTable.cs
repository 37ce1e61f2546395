// State tables: states, and rules that move between them as conditions are set and cleared. The
// rules are those of the relay's own tables, so a player animates as an NPC does.
using System;
using System.Collections.Generic;

namespace Hiroba
{
    /// <summary>
    /// The rules, which any number of machines may share. States and conditions are enums with
    /// values 0..63, and a machine starts in state 0.
    /// </summary>
    public sealed class StateTable<TState, TCondition>
        where TState : struct
        where TCondition : struct
    {
        struct Entry
        {
            public ulong From, When, Unless;
            public TState To;
        }

        readonly List<Entry> rules = new List<Entry>();
        readonly Dictionary<TState, ulong> stateBits = BitsOf<TState>();
        readonly Dictionary<TCondition, ulong> conditionBits = BitsOf<TCondition>();

        /// <summary>Triggers are the conditions that last for one tick, such as a tap.</summary>
        public StateTable(params TCondition[] triggers)
        {
            if (!stateBits.ContainsValue(1))
            {
                throw new ArgumentException($"{typeof(TState).Name} has no state 0 to start in");
            }
            Triggers = Mask(conditionBits, triggers);
        }

        internal ulong Triggers { get; }

        /// <summary>
        /// Adds a rule, which applies in the states "from" (null: all) if every condition in "when"
        /// is set and every one in "unless" is clear. The first rule that applies is taken.
        /// </summary>
        public StateTable<TState, TCondition> Rule(
            TState[] from, TState to, TCondition[] when = null, TCondition[] unless = null)
        {
            rules.Add(new Entry
            {
                From = (from == null ? ulong.MaxValue : Mask(stateBits, from)) & ~stateBits[to],
                To = to,
                When = Mask(conditionBits, when),
                Unless = Mask(conditionBits, unless),
            });
            return this;
        }

        /// <summary>A sentence for each rule never taken and each state never reached.</summary>
        public List<string> Check()
        {
            var findings = new List<string>();
            var usableFrom = new ulong[rules.Count];
            for (int i = 0; i < rules.Count; i++)
            {
                usableFrom[i] = SourcesOf(rules[i]);
                if (usableFrom[i] == 0) findings.Add($"rule {i + 1} can never apply");
                for (int j = 0; j < i && usableFrom[i] != 0; j++)
                {
                    if (Covers(rules[j], rules[i])) usableFrom[i] &= ~SourcesOf(rules[j]);
                    if (usableFrom[i] == 0) findings.Add($"rule {i + 1} is shadowed by rule {j + 1}");
                }
            }

            ulong reached = Reached(usableFrom);
            foreach (KeyValuePair<TState, ulong> state in stateBits)
            {
                if ((reached & state.Value) == 0) findings.Add($"state '{state.Key}' is unreachable");
            }
            return findings;
        }

        internal ulong Bit(TCondition condition) => conditionBits[condition];

        internal bool Next(TState state, ulong conditions, out TState next)
        {
            ulong bit = stateBits[state];
            foreach (Entry rule in rules)
            {
                next = rule.To;
                if ((rule.From & bit) != 0 && (conditions & rule.When) == rule.When &&
                    (conditions & rule.Unless) == 0) return true;
            }
            next = state;
            return false;
        }

        ulong Reached(ulong[] usableFrom)
        {
            ulong reached = 1;
            for (ulong before = 0; before != reached;)
            {
                before = reached;
                for (int i = 0; i < rules.Count; i++)
                {
                    if ((usableFrom[i] & reached) != 0) reached |= stateBits[rules[i].To];
                }
            }
            return reached;
        }

        ulong SourcesOf(Entry rule)
        {
            ulong states = 0;
            foreach (ulong bit in stateBits.Values) states |= bit;
            return (rule.When & rule.Unless) != 0 ? 0 : rule.From & states;
        }

        // Whether `earlier` applies under all conditions under which `later` does.
        static bool Covers(Entry earlier, Entry later) =>
            (earlier.When & ~later.When) == 0 && (earlier.Unless & ~later.Unless) == 0;

        static ulong Mask<T>(Dictionary<T, ulong> bits, T[] members)
        {
            ulong mask = 0;
            foreach (T member in members ?? Array.Empty<T>()) mask |= bits[member];
            return mask;
        }

        // Looked up later, because turning a generic enum into a number allocates.
        static Dictionary<T, ulong> BitsOf<T>()
        {
            var bits = new Dictionary<T, ulong>();
            foreach (T member in Enum.GetValues(typeof(T)))
            {
                long index = Convert.ToInt64(member);
                if (index < 0 || index > 63)
                {
                    throw new ArgumentException(
                        $"{typeof(T).Name}.{member} is {index}; a state table takes values 0..63");
                }
                bits[member] = 1UL << (int)index;
            }
            return bits;
        }
    }

    /// <summary>One user's place in a table.</summary>
    public sealed class StateMachine<TState, TCondition>
        where TState : struct
        where TCondition : struct
    {
        readonly StateTable<TState, TCondition> table;
        ulong conditions;
        bool begun;

        public StateMachine(StateTable<TState, TCondition> table)
        {
            this.table = table;
        }

        public event Action<TState> OnStart;
        public event Action<TState> OnEnd;
        public event Action<TState> OnUpdate;

        public TState State { get; private set; }
        public long TicksInState { get; private set; }

        public void Set(TCondition condition, bool on = true) =>
            conditions = on ? conditions | table.Bit(condition) : conditions & ~table.Bit(condition);

        /// <summary>Takes at most one rule, clears the triggers, and updates the state.</summary>
        public void Tick()
        {
            bool first = !begun;
            begun = true;
            if (first) OnStart?.Invoke(State);
            else TicksInState++;

            bool moves = table.Next(State, conditions, out TState next);
            conditions &= ~table.Triggers;
            if (moves)
            {
                OnEnd?.Invoke(State);
                State = next;
                TicksInState = 0;
                OnStart?.Invoke(State);
            }
            OnUpdate?.Invoke(State);
        }
    }
}
