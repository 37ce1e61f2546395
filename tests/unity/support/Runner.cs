// Runs the tests named on the command line, each as CLASS.METHOD or as a whole CLASS.
using System;
using System.Linq;
using System.Reflection;

namespace Hiroba.Tests
{
    [AttributeUsage(AttributeTargets.Method)]
    sealed class TestAttribute : Attribute { }

    static class Runner
    {
        static int Main(string[] arguments)
        {
            MethodInfo[] tests = typeof(Runner).Assembly.GetTypes()
                .SelectMany(type => type.GetMethods(BindingFlags.Static | BindingFlags.NonPublic))
                .Where(method => method.IsDefined(typeof(TestAttribute)))
                .Where(method => arguments.Contains(method.DeclaringType.Name) ||
                                 arguments.Contains($"{method.DeclaringType.Name}.{method.Name}"))
                .ToArray();
            int failed = 0;
            foreach (MethodInfo test in tests)
            {
                try
                {
                    test.Invoke(null, null);
                }
                catch (TargetInvocationException error)
                {
                    Console.Error.WriteLine($"{test.Name}: {error.InnerException}");
                    failed++;
                }
            }
            Console.Error.WriteLine($"ran {tests.Length}, of which {failed} failed");
            return tests.Length > 0 && failed == 0 ? 0 : 1;
        }
    }
}
